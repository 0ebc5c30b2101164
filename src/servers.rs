//! The settings that name a MongoDB and an S3 server.

use bowerbird_store::{MongoSettings, S3Settings};
use clap::Args;

use crate::{UsageError, values};

#[derive(Args, Default)]
pub(crate) struct Servers {
    /// A MongoDB address, such as mongodb://user:password@host/?replicaSet=rs [default: SQLite in DATA_DIR]
    #[arg(long, env)]
    db_url: Option<String>,
    /// A MongoDB host, in place of DB_URL
    #[arg(long, env)]
    db_host: Option<String>,
    /// Its port
    #[arg(long, env, default_value_t = 27017)]
    db_port: u16,
    /// The MongoDB database [default: the one in DB_URL, or memedb]
    #[arg(long, env)]
    db_name: Option<String>,
    /// An S3 server [default: AWS if S3_BUCKET is set, or else files in DATA_DIR]
    #[arg(long, env, value_parser = values::web_address)]
    s3_endpoint: Option<String>,
    /// Created if it is missing [default: memes]
    #[arg(long, env)]
    s3_bucket: Option<String>,
    /// [default: the AWS credential chain]
    #[arg(long, env)]
    s3_access_key: Option<String>,
    #[arg(long, env)]
    s3_secret_key: Option<String>,
    /// [default: us-east-1]
    #[arg(long, env)]
    s3_region: Option<String>,
    /// A CDN in front of the bucket, which media URLs then point to
    #[arg(long, env, value_parser = values::web_address)]
    pub s3_public_url: Option<String>,
    /// Files being put into S3 at once
    #[arg(long, env, default_value = "100", value_parser = values::count)]
    max_concurrent_uploads: usize,
}

impl Servers {
    pub(crate) fn mongo(&self) -> Result<Option<MongoSettings>, UsageError> {
        let url = match (&self.db_url, &self.db_host) {
            (Some(_), Some(_)) => return Err(UsageError("set either DB_URL or DB_HOST, not both".into())),
            (None, Some(host)) if host.contains(['@', '/']) => {
                return Err(UsageError("DB_HOST takes a host name; put a whole address into DB_URL".into()));
            }
            (url, host) => url.clone().or(host.as_ref().map(|host| format!("mongodb://{host}:{}", self.db_port))),
        };
        Ok(url.map(|url| MongoSettings { url, database: self.db_name.clone() }))
    }

    pub(crate) fn s3(&self) -> Result<Option<S3Settings>, UsageError> {
        let lacks = |set: &str, unset: &str| Err(UsageError(format!("{set} is set, but {unset} is not")));
        let keys = match (&self.s3_access_key, &self.s3_secret_key) {
            (Some(_), None) => return lacks("S3_ACCESS_KEY", "S3_SECRET_KEY"),
            (None, Some(_)) => return lacks("S3_SECRET_KEY", "S3_ACCESS_KEY"),
            (access, secret) => access.clone().zip(secret.clone()),
        };
        if self.s3_endpoint.is_none() && self.s3_bucket.is_none() {
            let strays = [
                ("S3_ACCESS_KEY", &self.s3_access_key),
                ("S3_REGION", &self.s3_region),
                ("S3_PUBLIC_URL", &self.s3_public_url),
            ];
            let stray = strays.into_iter().find(|(_, value)| value.is_some());
            return stray.map_or(Ok(None), |(name, _)| lacks(name, "S3_ENDPOINT (or, for AWS, S3_BUCKET)"));
        }
        Ok(Some(S3Settings {
            endpoint: self.s3_endpoint.clone(),
            bucket: self.s3_bucket.clone().unwrap_or("memes".into()),
            region: self.s3_region.clone(),
            keys,
            max_uploads: self.max_concurrent_uploads,
        }))
    }
}
