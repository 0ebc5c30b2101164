//! Request bodies, held to a size and a minimum rate as they arrive, so that a chunked one has the same limits.

use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::{
    StreamExt, TryStreamExt, future,
    stream::{self, BoxStream},
};
use warp::http::{StatusCode, header};

use crate::{call::Call, problem::Problem};

const MIN_BYTES_PER_SECOND: u32 = 1024;
/// How far a body may fall behind the minimum rate, and so also its longest silence.
const GRACE: Duration = Duration::from_secs(30);

pub(crate) type Body = BoxStream<'static, Result<Bytes, Problem>>;

impl Call {
    /// The body, which can be taken once.
    pub(crate) fn body(&self, max_bytes: u64) -> Result<Body, Problem> {
        if self.header(header::CONTENT_LENGTH).and_then(|length| length.parse::<u64>().ok()) > Some(max_bytes) {
            return Err(too_large("the body", max_bytes));
        }
        let body = std::mem::replace(&mut *self.body.lock().expect("no panic while locked"), stream::empty().boxed());
        let mut bytes = 0;
        let counted = with_min_rate(body, GRACE).map(move |chunk| {
            let chunk = chunk?;
            bytes += chunk.len() as u64;
            if bytes > max_bytes { Err(too_large("the body", max_bytes)) } else { Ok(chunk) }
        });
        Ok(counted.boxed())
    }
}

/// A connection that is closed while the client still sends is reset, and a browser then loses our reply. So what a
/// handler leaves of this body is read and dropped, for a while.
pub(crate) fn lingering(body: Body) -> Body {
    struct Rest(Body);

    impl Drop for Rest {
        fn drop(&mut self) {
            let rest = std::mem::replace(&mut self.0, stream::empty().boxed());
            tokio::spawn(tokio::time::timeout(GRACE, rest.try_for_each(|_| future::ok(()))));
        }
    }

    let mut rest = Rest(body.fuse().boxed());
    stream::poll_fn(move |context| rest.0.poll_next_unpin(context)).boxed()
}

/// Only the time spent waiting for the client counts, so that our own slow disk is not held against it.
fn with_min_rate(body: Body, time_left: Duration) -> Body {
    let next = |(mut body, time_left): (Body, Duration)| async move {
        let start = Instant::now();
        let chunk = tokio::time::timeout(time_left, body.try_next()).await.map_err(|_| too_slow())??;
        let time_left = time_left.saturating_sub(start.elapsed());
        Ok(chunk.map(|chunk| {
            let time_left = extended(time_left, chunk.len());
            (chunk, (body, time_left))
        }))
    };
    stream::try_unfold((body, time_left), next).boxed()
}

/// Bytes buy time, but never more than the grace: a fast start must not pay for hours of trickling.
fn extended(time_left: Duration, bytes: usize) -> Duration {
    GRACE.min(time_left + Duration::from_secs(bytes as u64) / MIN_BYTES_PER_SECOND)
}

fn too_slow() -> Problem {
    let detail = format!("the body stopped arriving, or came at less than {MIN_BYTES_PER_SECOND} bytes a second");
    Problem::new(StatusCode::REQUEST_TIMEOUT, detail)
}

pub(crate) fn too_large(what: &str, max_bytes: u64) -> Problem {
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, format!("{what} may have {} at most", bytesize::ByteSize(max_bytes)))
}

#[cfg(test)]
mod tests {
    use warp::Reply;

    use super::*;

    #[test]
    fn a_slow_line_keeps_up_and_a_trickle_does_not() {
        // Each chunk is the seconds before it, and its bytes.
        let accepted = |chunks: &[(u64, usize)]| {
            let wait = |left: Duration, &(seconds, bytes)| {
                left.checked_sub(Duration::from_secs(seconds)).map(|left| extended(left, bytes))
            };
            chunks.iter().try_fold(GRACE, wait).is_some()
        };
        assert!(accepted(&[(1, 1024); 3600]));
        assert!(accepted(&[(25, 50_000); 100]));
        assert!(!accepted(&[(1, 900); 3600]));
        assert!(!accepted(&[(10, 1); 4]));
        assert!(!accepted(&[(0, 100 << 20), (10, 1), (10, 1), (10, 1), (10, 1)]));
    }

    #[tokio::test]
    async fn a_trickle_ends_in_408_although_it_is_never_silent_for_long() {
        let trickle = stream::iter(0..100).then(|_| async {
            tokio::time::sleep(Duration::from_millis(10)).await;
            Ok(Bytes::from_static(b"a"))
        });
        let problem = with_min_rate(trickle.boxed(), Duration::from_millis(50)).try_collect::<Vec<_>>().await;
        assert_eq!(problem.unwrap_err().into_response().status(), 408);
    }
}
