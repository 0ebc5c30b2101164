//! A post that is being looked for in the index, and then added to it.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use bowerbird_media::{Effort, Features, Landmark, Placement};
use bowerbird_model::{Post, PostId};
use bowerbird_store::{Result, StoredPost, blocking};

use super::{
    Comparer,
    compare::is_video,
    index::{self, Buckets, FileId, Indexed, IndexedFile},
    search::MINIATURES,
};
use crate::similarity::Thumbnails;

/// How many of a gallery's files are indexed.
const MAX_FILES: usize = 50;
/// How many candidates are compared with a post.
const COMPARISONS: usize = 6;
const CLIP_COMPARISONS: usize = 4;

pub(super) struct Examined {
    pub post: Post,
    pub arrival: i64,
    pub indexed: Indexed,
    entries: Vec<(u64, FileId, Landmark)>,
    /// Of the first file, if it is a still picture.
    features: Option<Arc<Features>>,
    /// Of the first file, if it moves.
    frame_keys: HashSet<u64>,
}

impl Examined {
    pub(super) async fn new(comparer: Comparer<'_>, StoredPost { post, arrival, .. }: StoredPost) -> Result<Self> {
        let (mut indexed, mut entries, mut first, mut frame_keys) =
            (Indexed::default(), Vec::new(), None, HashSet::new());
        for (place, media) in (0..).zip(post.media.iter().take(MAX_FILES)) {
            let describe = |pixels| {
                let features = Features::new(&pixels, Effort::Routine)?;
                Some((features.miniature(), features, pixels.is_cut_off()))
            };
            let described = Thumbnails::stored(comparer.store).with(media, describe).await?;
            let Some((miniature, features, is_cut_off)) = described else {
                indexed.files.push(IndexedFile::default());
                continue;
            };
            let clip = comparer.opening(media).await?;
            let is_still = clip.is_none() && !is_cut_off && !is_video(media);
            indexed.files.push(IndexedFile::new(miniature, is_still));
            entries.extend(features.landmarks().into_iter().map(|(key, landmark)| (key, (post.id, place), landmark)));
            if place == 0 {
                entries.extend(
                    clip.iter().flat_map(|clip| clip.keys()).map(|key| (key, (post.id, 0), Landmark::default())),
                );
                frame_keys.extend(clip.iter().flat_map(|clip| clip.probes()));
                first = is_still.then(|| Arc::new(features));
            }
        }
        indexed.keys = entries.iter().map(|(key, ..)| *key).collect();
        Ok(Self { post, arrival, indexed, entries, features: first, frame_keys })
    }

    /// The keys to look under, and those that it will be put under.
    pub(super) fn keys(&self) -> impl Iterator<Item = u64> {
        let probes = self.features.iter().flat_map(|features| features.probes());
        probes.chain(self.frame_keys.iter().chain(&self.indexed.keys).copied())
    }

    pub(super) fn insert_into(&self, buckets: &mut Buckets) {
        self.entries.iter().for_each(|(key, file, landmark)| index::insert(buckets, *key, *file, *landmark));
    }

    /// The posts whose first file shares keys with this one's, the likeliest first, with guesses at where it lies.
    pub(super) fn matches(&self, buckets: &Buckets) -> Vec<(PostId, Vec<Placement>)> {
        let Some(features) = &self.features else {
            let mut votes: BTreeMap<PostId, usize> = BTreeMap::new();
            for ((id, _), _) in self.frame_keys.iter().filter_map(|key| buckets.get(key)).flatten() {
                *votes.entry(*id).or_default() += 1;
            }
            let mut ids = Vec::from_iter(votes.keys().copied().filter(|id| *id != self.post.id));
            ids.sort_by_key(|id| Reverse(votes[id]));
            return ids.into_iter().take(CLIP_COMPARISONS).map(|id| (id, Vec::new())).collect();
        };
        let found = features.matches(|key| buckets.get(&key)).into_iter();
        let first_files = found.filter(|((id, file), _)| *file == 0 && *id != self.post.id);
        first_files.map(|((id, _), guesses)| (id, guesses)).take(MINIATURES).collect()
    }

    /// Those of the matches that are worth comparing, the likeliest first.
    pub(super) async fn candidates(
        &self,
        matches: Vec<(PostId, Vec<Placement>)>,
        indexed: &HashMap<PostId, Indexed>,
    ) -> Result<Vec<(PostId, Option<Placement>)>> {
        let Some(features) = self.features.clone().filter(|_| !matches.is_empty()) else {
            return Ok(matches.into_iter().map(|(id, _)| (id, None)).collect());
        };
        let with_miniature = |(id, guesses)| {
            let files = &indexed.get(&id)?.files;
            let is_comparable = files.len() == self.indexed.files.len() && files[0].is_still;
            Some((id, files[0].miniature().filter(|_| is_comparable)?, guesses))
        };
        let pictures = matches.into_iter().filter_map(with_miniature).collect();
        let ranked = blocking(move || Ok(features.rank(pictures))).await?.into_iter();
        Ok(ranked
            .filter(|candidate| candidate.may_be_copy)
            .take(COMPARISONS)
            .map(|candidate| (candidate.name, Some(candidate.placement)))
            .collect())
    }
}
