//! Reads a multipart form in bounded memory.
//!
//! Left to itself, multer buffers all input that is ready, and all that it takes to find a boundary or the end of a
//! part's headers. So it gets a chunk only when it cannot go on without one, and what it holds back is counted.

use std::{pin::pin, sync::mpsc, task::Poll};

use bytes::Bytes;
use futures_util::{
    FutureExt, StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use multer::{Field, Multipart};
use warp::http::StatusCode;

use crate::{body::Body, problem::Problem};

/// For the preamble, the boundaries, their padding and the parts' headers together. The epilogue is never read.
pub(crate) const MAX_FRAMING_BYTES: u64 = 64 << 10;

pub(crate) struct Form {
    parser: Multipart<'static>,
    input: Input,
}

struct Input {
    body: Body,
    /// `None` once the body has ended.
    to_parser: Option<mpsc::Sender<Bytes>>,
    /// What the parser was given and has not returned as a field's content.
    framing_bytes: u64,
}

impl Form {
    pub(crate) fn new(body: Body, boundary: String) -> Self {
        let (sender, receiver) = mpsc::channel();
        // This needs no waker, since `Input::drive` polls the parser again after each chunk.
        let chunks = stream::poll_fn(move |_| match receiver.try_recv() {
            Err(mpsc::TryRecvError::Empty) => Poll::Pending,
            received => Poll::Ready(received.ok().map(Ok::<Bytes, Problem>)),
        });
        let input = Input { body, to_parser: Some(sender), framing_bytes: 0 };
        Self { parser: Multipart::new(chunks, boundary), input }
    }

    /// A field's name and content. Read the content to its end before asking for the next field.
    pub(crate) async fn next_field(
        &mut self,
    ) -> Result<Option<(String, BoxStream<'_, Result<Bytes, Problem>>)>, Problem> {
        let field = self.input.drive(self.parser.next_field()).await?;
        Ok(field.map(|field| (field.name().unwrap_or_default().to_owned(), self.input.content(field))))
    }
}

impl Input {
    fn content(&mut self, field: Field<'static>) -> BoxStream<'_, Result<Bytes, Problem>> {
        stream::try_unfold((self, field), |(input, mut field)| async move {
            let Some(chunk) = input.drive(field.chunk()).await? else { return Ok(None) };
            input.framing_bytes -= chunk.len() as u64;
            Ok(Some((chunk, (input, field))))
        })
        .boxed()
    }

    /// Feeds the parser until it has taken this step.
    async fn drive<T>(&mut self, step: impl Future<Output = multer::Result<T>>) -> Result<T, Problem> {
        let mut step = pin!(step);
        loop {
            if let Some(result) = step.as_mut().now_or_never() {
                return result.map_err(unreadable);
            }
            if self.framing_bytes > MAX_FRAMING_BYTES {
                return Err(unreadable(format!(
                    "more than {MAX_FRAMING_BYTES} bytes lie outside its fields; does it use the `boundary` of its Content-Type?"
                )));
            }
            let sender = self.to_parser.take().ok_or_else(|| unreadable(multer::Error::IncompleteStream))?;
            if let Some(chunk) = self.body.try_next().await? {
                self.framing_bytes += chunk.len() as u64;
                sender.send(chunk).map_err(unreadable)?;
                self.to_parser = Some(sender);
            }
        }
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Problem {
    Problem::new(StatusCode::BAD_REQUEST, format!("the multipart form cannot be read: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIELD: &str = "--x\r\nContent-Disposition: form-data; name=a\r\n\r\nvalue\r\n";

    /// The fields as `name=value`, and how many bytes of the body were read.
    async fn read(body: String, chunk_bytes: usize) -> (Result<Vec<String>, Problem>, usize) {
        let chunks: Vec<_> = body.as_bytes().chunks(chunk_bytes).map(Bytes::copy_from_slice).collect();
        let (sender, taken) = mpsc::channel();
        let body = stream::iter(chunks).inspect(move |chunk| sender.send(chunk.len()).unwrap()).map(Ok);
        let fields = async {
            let (mut form, mut fields) = (Form::new(body.boxed(), "x".into()), Vec::new());
            while let Some((name, content)) = form.next_field().await? {
                let value = content.try_collect::<Vec<_>>().await?.concat();
                fields.push(format!("{name}={}", String::from_utf8(value).unwrap()));
            }
            Ok(fields)
        };
        (fields.await, taken.try_iter().sum())
    }

    #[tokio::test]
    async fn a_form_is_read_however_it_is_cut() {
        let form = format!("preamble\r\n{FIELD}{FIELD}--x--\r\n");
        for size in 1..=form.len() {
            assert_eq!(read(form.clone(), size).await.0.unwrap(), ["a=value"; 2], "{size}");
        }
    }

    #[tokio::test]
    async fn endless_framing_is_refused_early() {
        let long_name = format!("--x\r\nContent-Disposition: form-data; name={}\r\n\r\n\r\n", "a".repeat(10_000));
        for (start, filler) in [("", "a"), ("--x", " "), ("--x\r\nName: ", "a"), ("", &*long_name)] {
            for before in ["", FIELD].into_iter().filter(|before| before.is_empty() || !start.is_empty()) {
                let (fields, taken) =
                    read([before, start, &filler.repeat(500_000 / filler.len())].concat(), 4096).await;
                assert!(fields.unwrap_err().to_string().contains("outside its fields"), "{before}{start}");
                assert_eq!(taken, MAX_FRAMING_BYTES as usize + 4096, "{before}{start}");
            }
        }
    }

    #[tokio::test]
    async fn content_is_not_framing_and_the_epilogue_is_left_unread() {
        let large = FIELD.replace("value", &"a".repeat(200_000));
        let (fields, taken) = read(format!("{}{large}--x--{}", FIELD.repeat(90), "a".repeat(500_000)), 1 << 16).await;
        assert_eq!((fields.unwrap().len(), taken), (91, 4 << 16));
    }
}
