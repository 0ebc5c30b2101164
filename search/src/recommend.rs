//! Posts that show something like what a user has saved.

use std::collections::HashMap;

use bowerbird_catalog::feed::Filter;
use bowerbird_model::PostId;
use bowerbird_people::{
    User,
    recommend::{self, Recommendation, Resemblance},
    saves,
};
use bowerbird_store::{Page, PageError, Paging, Result};

use crate::{Search, similar::LEAST_COSINE};

/// Recommendations start from this many of the latest saves, and take this many posts for each.
const SAVES_COMPARED: usize = 10;
const PER_SAVE: usize = 30;

impl Search {
    /// By the tags of what the user has saved, and by what those pictures show.
    pub async fn recommend(
        &self,
        user: &User,
        filter: Filter,
        paging: Paging<'_>,
    ) -> Result<Page<Recommendation>, PageError> {
        let saved = saves::list(&self.store, user, None, Paging { after: None, count: SAVES_COMPARED }).await?.items;
        let mut resembling: HashMap<PostId, Resemblance> = HashMap::new();
        for (saved, candidate) in self.nearest(&saved, &filter, PER_SAVE).await? {
            // From 0.05, which a match needs, to 0.5 for the same picture.
            let weight =
                0.05 + 0.45 * f64::from((candidate.cosine.unwrap_or(0.0) - LEAST_COSINE) / (1.0 - LEAST_COSINE));
            if resembling.get(&candidate.original).is_none_or(|other| other.weight < weight) {
                resembling.insert(candidate.original, Resemblance { saved, weight });
            }
        }
        recommend::recommend(&self.store, user, filter, resembling, paging).await
    }
}
