//! The web page's files, compiled in.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    io::Read,
    sync::LazyLock,
};

use bytes::Bytes;
use flate2::{Compression, bufread::GzEncoder};
use include_dir::{Dir, include_dir};
use warp::{
    Reply,
    http::{StatusCode, header},
    reply::with_header,
};

use crate::{
    call::{Answer, Call, typed},
    problem::Problem,
};

static WEB: Dir = include_dir!("$CARGO_MANIFEST_DIR/web");

/// These style sheets apply in this order, and any other after them.
const CASCADE: [&str; 9] = [
    "base.css",
    "controls.css",
    "masthead.css",
    "grid.css",
    "post.css",
    "pages.css",
    "forms.css",
    "people.css",
    "links.css",
];

#[derive(Hash)]
pub(super) struct Asset {
    pub name: &'static str,
    content_type: &'static str,
    content: &'static [u8],
    gzipped: Bytes,
}

/// The files that are served, in the order in which the page loads them.
pub(super) static ASSETS: LazyLock<Vec<Asset>> = LazyLock::new(|| {
    let served = WEB.files().filter_map(|file| {
        let name = file.path().to_str()?;
        let content_type = match name.rsplit_once('.')?.1 {
            "js" => "text/javascript; charset=utf-8",
            "css" => "text/css; charset=utf-8",
            "svg" => "image/svg+xml",
            "png" => "image/png",
            "webmanifest" => "application/manifest+json",
            _ => return None,
        };
        let mut gzipped = Vec::new();
        GzEncoder::new(file.contents(), Compression::best()).read_to_end(&mut gzipped).ok()?;
        Some(Asset { name, content_type, content: file.contents(), gzipped: gzipped.into() })
    });
    let mut assets: Vec<_> = served.collect();
    assets.sort_by_key(|asset| (CASCADE.iter().position(|name| *name == asset.name).unwrap_or(usize::MAX), asset.name));
    assets
});

/// The scripts that every view needs: the first, and those that it imports, directly or not.
pub(super) static FIRST_SCRIPTS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let (mut names, mut read) = (vec!["app.js"], 0);
    while let Some(script) = names.get(read).and_then(|name| WEB.get_file(name)?.contents_utf8()) {
        for name in script.split(" from \"./").skip(1).filter_map(|rest| rest.split('"').next()) {
            names.extend((!names.contains(&name)).then_some(name));
        }
        read += 1;
    }
    names
});

/// One for all the files, since they change together, with the binary.
static ETAG: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    ASSETS.hash(&mut hasher);
    format!("\"{:016x}\"", hasher.finish())
});

/// A script, style sheet or picture of the web page
#[utoipa::path(
    get, path = "/assets/{name}", tag = "web",
    params(("name" = String, Path)),
    responses(
        (status = 200, description = "The file", content(("text/javascript"), ("text/css"), ("image/svg+xml"), ("image/png"), ("application/manifest+json"))),
        (status = 304, description = "The client has it already"),
    )
)]
pub(super) async fn get_asset(call: Call) -> Answer {
    let found = ASSETS.iter().find(|asset| asset.name == call.path[0]);
    let asset = found.ok_or_else(|| Problem::not_found("no asset has this `name`"))?;
    let response = if call.header(header::IF_NONE_MATCH).is_some_and(|tags| tags.contains(&*ETAG)) {
        StatusCode::NOT_MODIFIED.into_response()
    } else if call.header(header::ACCEPT_ENCODING).is_some_and(|list| list.split(',').any(|name| name.trim() == "gzip"))
    {
        with_header(typed(asset.content_type, asset.gzipped.clone())?, header::CONTENT_ENCODING, "gzip").into_response()
    } else {
        typed(asset.content_type, asset.content)?
    };
    let response = with_header(with_header(response, header::VARY, "accept-encoding"), "service-worker-allowed", "/");
    Ok(with_header(with_header(response, header::ETAG, &*ETAG), header::CACHE_CONTROL, "no-cache").into_response())
}
