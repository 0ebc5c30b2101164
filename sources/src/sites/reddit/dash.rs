//! A Reddit video's sound is a file of its own, whose name keeps changing. Only the DASH playlist knows it.

use crate::{
    Item, Reply, SiteError,
    read::{
        resolve,
        xml::{self, Element},
    },
};

pub(super) fn add_sound(item: &mut Item, reply: &Reply) -> Result<(), SiteError> {
    let text = reply.text();
    let playlist = xml::parse(&text).map_err(|error| error.of(reply, "a DASH playlist"))?;
    if !playlist.is("MPD") {
        return Err(reply.unexpected("is not a DASH playlist"));
    }
    let sets = playlist.all("Period").flat_map(|period| period.all("AdaptationSet"));
    let tracks = sets.flat_map(|set| {
        let all_audio = is_audio(set);
        set.all("Representation").filter(move |track| all_audio || is_audio(track))
    });
    let best = tracks.max_by_key(|track| track.attribute("bandwidth").and_then(|bits| bits.parse::<u64>().ok()));
    if let Some(video) = item.files.first_mut() {
        video.audio = best.and_then(|track| resolve(&reply.url, &track.text_of("BaseURL")?));
    }
    Ok(())
}

fn is_audio(element: &Element) -> bool {
    ["mimeType", "contentType"].iter().filter_map(|name| element.attribute(name)).any(|kind| kind.starts_with("audio"))
}
