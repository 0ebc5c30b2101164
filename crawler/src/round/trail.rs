//! Notices when a listing's pages stop leading anywhere.

use std::collections::HashSet;

use bowerbird_model::PostId;
use bowerbird_sources::Page;

/// Empty pages may lie in mid-listing, but not this many in a row.
const EMPTY_PAGES: u32 = 20;

/// What one walk remembers within a round.
#[derive(Default)]
pub(super) struct Trail {
    cursors: HashSet<String>,
    ids: HashSet<PostId>,
    first_id: Option<PostId>,
    idle_pages: u32,
    /// It has joined up, and goes on only to reread young posts.
    pub joined: bool,
}

#[derive(PartialEq)]
pub(super) enum Onward {
    Next,
    End,
    Circle,
}

impl Trail {
    pub(super) fn has_begun(&self) -> bool {
        !self.cursors.is_empty()
    }

    /// Where the page that was read at `cursor` leads.
    pub(super) fn follow(&mut self, cursor: Option<&String>, page: &Page) -> Onward {
        let first_id = page.items.first().map(|item| item.id);
        self.first_id = self.first_id.or(first_id);
        let fresh = page.items.iter().filter(|item| self.ids.insert(item.id)).count();
        self.idle_pages = if fresh == 0 { self.idle_pages + 1 } else { 0 };
        match &page.next {
            // The first page again, whose link to the second then looks like the last page's link to itself.
            None if fresh == 0 && first_id.is_some() && first_id == self.first_id => Onward::Circle,
            None => Onward::End,
            Some(next) if Some(next) == cursor || !self.cursors.insert(next.clone()) => Onward::Circle,
            // Some sites answer every number past their last page with the same one. Once is a page's worth of new posts.
            Some(_) if self.idle_pages >= if first_id.is_some() { 2 } else { EMPTY_PAGES } => Onward::End,
            Some(_) => Onward::Next,
        }
    }
}
