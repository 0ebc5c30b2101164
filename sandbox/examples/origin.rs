//! A feed on loopback for benchmarks: `origin POSTS LATENCY_MS VIDEO_BYTES`. With 0 video bytes, it shows pictures.
//! It prints its entry for a sources file and a blank line, and serves until its input closes.

use std::time::Duration;

use bowerbird_sandbox::{File, Kind, Post, Site};
use tokio::io::AsyncReadExt;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let numbers: Vec<u32> = std::env::args().skip(1).map(|number| number.parse()).collect::<Result<_, _>>()?;
    let [posts, latency, bytes] = numbers[..] else { return Err("usage: origin POSTS LATENCY_MS VIDEO_BYTES".into()) };
    let site = Site::start(Kind::Feed).await?;
    site.set_page_size(100);
    site.set_latency(Duration::from_millis(latency.into()));
    for seed in 0..posts.into() {
        site.publish(Post::of(if bytes == 0 { File::Mosaic(seed) } else { File::Video { seed, bytes } }));
    }
    println!("{}\n", site.source_toml("origin").trim());
    tokio::io::stdin().read_to_end(&mut Vec::new()).await?;
    Ok(())
}
