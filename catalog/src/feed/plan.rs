//! Chooses the index that leads to a filter's posts past the fewest others.

use bowerbird_model::Term;
use bowerbird_store::{
    Key, Order, Result, Store, StoredPost,
    posts::{self, Search},
};

use super::{
    Filter,
    walk::{BUDGET, MOST_AT_ONCE, Path},
};

/// How many of a term's posts show how rare it is.
const SAMPLE: usize = 32;

pub(super) async fn newest(store: &Store, filter: &Filter, after: Option<Key>) -> Result<Path> {
    let (required, order) = (filter.required_terms(), Order::Newest(None));
    if required.len() > 1 && required.iter().all(|terms| terms.len() == 1) {
        return Ok(Path::Search(order, Search::AllTerms(rarest_first(store, required.concat(), after).await?)));
    }
    Ok(match narrowest(store, filter).await?[..] {
        [term] => Path::Index(Order::Newest(term)),
        ref terms => Path::Search(order, Search::AnyTerm(terms.iter().flatten().copied().collect())),
    })
}

/// The ranked indexes hold every post, so a rare filter's few are quicker to sort.
pub(super) async fn ranked(store: &Store, order: Order, filter: &Filter) -> Result<Path> {
    let (terms, since) = (narrowest(store, filter).await?, filter.since.filter(|since| *since > i64::MIN));
    let few = if terms == [None] && since.is_none() { None } else { few(store, &terms, filter).await? };
    Ok(match (few, since) {
        (Some(few), _) => Path::Few(order, few),
        (None, Some(since)) => Path::Search(order, Search::PublishedSince(order, since)),
        (None, None) => Path::Index(order),
    })
}

/// The rarer a term is, the further back its next few posts reach. Counting them all would cost more than the page.
async fn rarest_first(store: &Store, terms: Vec<Term>, after: Option<Key>) -> Result<Vec<Term>> {
    let mut reaches = Vec::new();
    for term in terms {
        // No post has the empty word, so only keys are read.
        let sample = posts::search(store, Search::AllTerms(vec![term, Term::word("")]), after, SAMPLE).await?;
        reaches.push((sample.end, term));
    }
    reaches.sort_unstable();
    Ok(reaches.into_iter().map(|(_, term)| term).collect())
}

/// The terms that lead to all of the filter's posts past the fewest others. `None` stands for every post.
pub(super) async fn narrowest(store: &Store, filter: &Filter) -> Result<Vec<Option<Term>>> {
    let choices: Vec<Vec<_>> =
        filter.required_terms().into_iter().map(|terms| terms.into_iter().map(Some).collect()).collect();
    let mut best = (BUDGET, choices.first().cloned().unwrap_or(vec![None]));
    // Sizing up a long list would cost more than a poor choice.
    for terms in choices.iter().filter(|terms| choices.len() > 1 && terms.len() <= 100) {
        let size = size(store, terms, filter, best.0).await?;
        if size < best.0 {
            best = (size, terms.clone());
        }
    }
    Ok(best.1)
}

/// Every post behind these terms, if they are few enough to hold.
pub(super) async fn few(store: &Store, terms: &[Option<Term>], filter: &Filter) -> Result<Option<Vec<StoredPost>>> {
    let (mut scans, mut room) = (Vec::new(), MOST_AT_ONCE);
    for term in terms {
        let size = size(store, &[*term], filter, room).await?;
        if size >= room {
            return Ok(None);
        }
        room -= size;
        // A little extra, for what is stored meanwhile.
        scans.push(posts::scan(Order::Newest(*term), None, size + 4));
    }
    Ok(Some(store.read(scans).await?.into_iter().flatten().collect()))
}

/// Counts no further than `cap`.
async fn size(store: &Store, terms: &[Option<Term>], filter: &Filter, cap: usize) -> Result<usize> {
    let (since, mut size) = (filter.since.unwrap_or(i64::MIN), 0);
    for term in terms {
        if size < cap {
            size += store.read(posts::count_since(*term, since, (cap - size) as u32)).await? as usize;
        }
    }
    Ok(size)
}
