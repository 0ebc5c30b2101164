//! Finds the server that holds an account's uploads (its PDS), through the document of its DID.

use url::Url;

use crate::{
    Item, Reply, SiteError,
    read::{Home, Json, absolute, percent_decoded},
};

pub(super) const GET_BLOB: &str = "/xrpc/com.atproto.sync.getBlob";

pub(super) fn document(did: &str, directory: &Home) -> Option<Url> {
    match did.strip_prefix("did:web:") {
        Some(host) => absolute(&format!("https://{}", percent_decoded(host)))?.join("/.well-known/did.json").ok(),
        None => did.starts_with("did:plc:").then(|| directory.at(did)),
    }
}

/// Has the item's uploads asked for at that server first.
pub(super) fn prefer_own_server(item: &mut Item, document: &Reply) -> Result<(), SiteError> {
    let json = document.json()?;
    let service = json["service"].list().iter().find(|service| service["type"] == "AtprotoPersonalDataServer");
    let server = service.and_then(|service| service["serviceEndpoint"].url());
    let mut url = server.ok_or_else(|| document.unexpected("names no server for the account"))?;
    url.set_path(GET_BLOB);
    for file in item.files.iter_mut().filter(|file| file.candidates[0].path().ends_with(GET_BLOB)) {
        url.set_query(file.candidates[0].query());
        file.candidates.insert(0, url.clone());
    }
    Ok(())
}
