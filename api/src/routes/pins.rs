//! Pins: posts that users upload.

use bowerbird_catalog::feed::Filter;
use bowerbird_crawler::Picture;
use bowerbird_people::pins::{self, PinDetails};
use bowerbird_store::{Staged, StoreError};
use serde::Deserialize;
use utoipa::ToSchema;
use warp::http::{HeaderName, StatusCode, header};

use super::{
    discover::newest_page,
    feed::{FilterParams, id_in_path},
    paging::PageParams,
    users::user_in_path,
};
use crate::{
    call::{Answer, Call, created, done, json},
    fields::{self, Tags, null_as_empty, nullable},
    limits::Action,
    problem::Problem,
    upload::{Upload, Wanted, check_size},
    wire::{MediaUrls, Post, PostPage},
};

#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes a form that is read as a stream")]
struct PinForm {
    /// A photo of up to 32 MiB, or a video of up to `MAX_MEDIA_BYTES`.
    #[schema(format = Binary)]
    file: String,
    #[schema(max_length = 200)]
    title: Option<String>,
    #[schema(max_length = 5000)]
    description: Option<String>,
    /// An http or https address.
    link: Option<String>,
    /// With commas, or each with `#`: at most 20, of 50 characters each.
    tags: Option<String>,
    nsfw: Option<bool>,
}

/// What is absent stays as it is. The limits are those of a new pin.
#[derive(Deserialize, ToSchema)]
struct PinChange {
    title: Option<String>,
    description: Option<String>,
    /// Null or empty removes it.
    #[serde(default, deserialize_with = "nullable")]
    link: Option<Option<String>>,
    tags: Option<Tags>,
    nsfw: Option<bool>,
}

/// The limits are those of an upload.
#[derive(Deserialize, ToSchema)]
struct PinFromAddress {
    /// Of a picture or video, or of a page that names one for link previews.
    url: String,
    /// By default the page's.
    title: Option<String>,
    description: Option<String>,
    /// By default `url`.
    link: Option<String>,
    tags: Option<Tags>,
    nsfw: Option<bool>,
}

/// Upload a pin, or make one from an address
///
/// The location data of a photo or a video is removed. HEIC, BMP, TIFF, MOV and MKV are converted for browsers.
#[utoipa::path(
    post, path = "/api/v1/pins", tag = "pins",
    params(("Idempotency-Key" = Option<String>, Header, description = "Requests with the same key make one pin, and the fields of a later one apply unless the pin was edited.")),
    request_body(content((PinForm = "multipart/form-data"), (PinFromAddress = "application/json"))),
    responses((status = 201, description = "The pin, a post like any other", body = Post))
)]
pub(super) async fn add_pin(call: Call) -> Answer {
    let (user, store) = (call.user()?, call.store()?);
    call.limit(Action::Upload, &user.id)?;
    if store.staging().free_bytes().map_err(StoreError::from)? < call.app.settings.min_free_bytes {
        return Err(Problem::new(
            StatusCode::INSUFFICIENT_STORAGE,
            "the server's disk is nearly full (MIN_FREE_BYTES)",
        ));
    }
    let is_json = call.header(header::CONTENT_TYPE).is_some_and(|kind| kind.starts_with("application/json"));
    let (file, details) = if is_json { fetched(&call).await? } else { uploaded(&call).await? };
    let request = call.headers.get(HeaderName::from_static("idempotency-key")).map(|key| key.as_bytes());
    let request = request.filter(|key| !key.is_empty());
    let pin = pins::add(store, &call.app.analyzer, &call.app.uploads, user, file, details, request).await?;
    created(&Post::new(pin, &MediaUrls::new(&call)))
}

async fn uploaded(call: &Call) -> Result<(Option<Staged>, PinDetails), Problem> {
    let Upload { file, fields: mut form } =
        call.upload(call.app.settings.max_media_bytes, Wanted::PictureOrVideo).await?;
    let details = PinDetails {
        title: form.remove("title"),
        description: form.remove("description"),
        link: form.remove("link"),
        tags: form.remove("tags").map(|tags| Tags::Text(tags).into()),
        nsfw: form.get("nsfw").map(|value| fields::switch("nsfw", value)).transpose()?,
    };
    Ok((file, details))
}

async fn fetched(call: &Call) -> Result<(Option<Staged>, PinDetails), Problem> {
    let PinFromAddress { url, title, description, link, tags, nsfw } = call.fields().await?;
    let picture = call.app.fetcher.picture(&url, call.store()?.staging(), &call.app.analyzer).await;
    let Picture { file, title: page_title, address } = picture.map_err(|fault| Problem::refused("url", fault))?;
    check_size(file.name.format.content_type(), file.bytes)?;
    let [title, link] = [title, link].map(|text| text.filter(|text| !text.trim().is_empty()));
    let (title, link) = (title.or(page_title), link.or(Some(address.into())));
    Ok((Some(file), PinDetails { title, description, link, tags: tags.map(Into::into), nsfw }))
}

/// Edit a pin
#[utoipa::path(
    patch, path = "/api/v1/pins/{id}", tag = "pins", params(("id" = String, Path)),
    request_body = PinChange, responses((status = 200, description = "The pin", body = Post))
)]
pub(super) async fn change_pin(call: Call) -> Answer {
    let (id, PinChange { title, description, link, tags, nsfw }) = (id_in_path(&call)?, call.fields().await?);
    let details = PinDetails { title, description, link: null_as_empty(link), tags: tags.map(Into::into), nsfw };
    json(&Post::new(pins::change(call.store()?, call.user()?, id, details).await?, &MediaUrls::new(&call)))
}

/// Delete a pin
#[utoipa::path(
    delete, path = "/api/v1/pins/{id}", tag = "pins", params(("id" = String, Path)),
    responses((status = 204, description = "Done"))
)]
pub(super) async fn delete_pin(call: Call) -> Answer {
    pins::delete(call.store()?, call.user()?, id_in_path(&call)?).await?;
    done()
}

/// A user's pins
#[utoipa::path(
    get, path = "/api/v1/users/{name}/pins", tag = "pins", params(("name" = String, Path), PageParams, FilterParams),
    responses((status = 200, description = "The newest first, reposts included", body = PostPage))
)]
pub(super) async fn list_pins(call: Call) -> Answer {
    let maker = user_in_path(&call).await?;
    let filter = if call.is_viewer(&maker) { Filter::read(&call.params)? } else { call.filter()? };
    newest_page(&call, Filter { user: Some(maker.id), show_reposts: true, ..filter }).await
}
