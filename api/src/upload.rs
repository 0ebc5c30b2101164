//! An uploaded file, sent as the whole body or in a multipart form.

use std::{collections::HashMap, pin::pin};

use bowerbird_media::SNIFF_BYTES;
use bowerbird_model::ContentType;
use bowerbird_store::{Staged, StagedWriter, StoreError};
use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use warp::http::{StatusCode, header};

use crate::{
    body::too_large,
    call::Call,
    multipart::{Form, MAX_FRAMING_BYTES},
    problem::Problem,
};

/// For a form's text fields together.
const MAX_TEXT_BYTES: u64 = 64 << 10;
/// Only a video may be larger.
const MAX_PHOTO_BYTES: u64 = 32 << 20;
const MAX_FIELDS: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wanted {
    /// An MP4 or a WebM stands in with a frame, but no video is converted for that: it may take minutes.
    Picture,
    PictureOrVideo,
}

#[derive(Default)]
pub(crate) struct Upload {
    /// The form's field `file`, or else the whole body.
    pub file: Option<Staged>,
    /// A repeated field's values are joined with commas.
    pub fields: HashMap<String, String>,
}

impl Call {
    /// Streams a picture or video of at most `max_bytes` to disk, and converts it if browsers cannot show it.
    pub(crate) async fn upload(&self, max_bytes: u64, wanted: Wanted) -> Result<Upload, Problem> {
        let Some(boundary) = self.header(header::CONTENT_TYPE).and_then(|kind| multer::parse_boundary(kind).ok())
        else {
            return Ok(Upload {
                file: self.stage(self.body(max_bytes)?, max_bytes, wanted).await?,
                ..Upload::default()
            });
        };
        let mut form = Form::new(self.body(max_bytes + MAX_TEXT_BYTES + MAX_FRAMING_BYTES)?, boundary);
        let (mut upload, mut text_bytes) = (Upload::default(), 0);
        for _ in 0..MAX_FIELDS {
            let Some((name, mut content)) = form.next_field().await? else { return Ok(upload) };
            if name == "file" {
                if upload.file.is_some() {
                    return Err(Problem::invalid("file", "may be given only once"));
                }
                upload.file = self.stage(content, max_bytes, wanted).await?;
                continue;
            }
            let mut text = Vec::new();
            while let Some(chunk) = content.try_next().await? {
                text_bytes += chunk.len() as u64;
                if text_bytes > MAX_TEXT_BYTES {
                    return Err(too_large("the form's text", MAX_TEXT_BYTES));
                }
                text.extend(chunk);
            }
            let text = String::from_utf8_lossy(&text);
            upload.fields.entry(name).and_modify(|values| *values = format!("{values},{text}")).or_insert(text.into());
        }
        Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, format!("a form must have fewer than {MAX_FIELDS} fields")))
    }

    /// `None` for no bytes at all.
    async fn stage(
        &self,
        content: impl Stream<Item = Result<Bytes, Problem>>,
        max_bytes: u64,
        wanted: Wanted,
    ) -> Result<Option<Staged>, Problem> {
        let (mut content, mut file) = (pin!(content), StagedWriter::new(self.store()?.staging()));
        let unknown =
            || Problem::invalid("file", "must be a JPEG, PNG, GIF, WebP, AVIF, HEIC, BMP, TIFF, MP4, WebM, MOV or MKV");
        while let Some(chunk) = content.try_next().await? {
            let bytes = file.bytes() + chunk.len() as u64;
            if bytes > max_bytes {
                return Err(too_large("the file", max_bytes));
            }
            file.push(&chunk).await.map_err(StoreError::from)?;
            if bytes >= SNIFF_BYTES as u64 {
                check_size(file.content_type().ok_or_else(unknown)?, bytes)?;
            }
        }
        if file.bytes() == 0 {
            return Ok(None);
        }
        if wanted == Wanted::Picture && file.format().is_none() && file.content_type() == Some(ContentType::Video) {
            return Err(Problem::invalid("file", "must be a picture"));
        }
        let file = file.finish_for_browsers(&self.app.analyzer).await?.ok_or_else(unknown)?;
        check_size(file.name.format.content_type(), file.bytes).map(|()| Some(file))
    }
}

pub(crate) fn check_size(kind: ContentType, bytes: u64) -> Result<(), Problem> {
    if kind == ContentType::Image && bytes > MAX_PHOTO_BYTES {
        Err(too_large("a photo", MAX_PHOTO_BYTES))
    } else {
        Ok(())
    }
}
