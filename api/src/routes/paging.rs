//! The parameters of every list but the feed's own.

use bowerbird_store::Paging;
use utoipa::IntoParams;

use super::feed::count;
use crate::{call::Call, problem::Problem};

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct PageParams {
    /// How many; 20 by default.
    #[param(minimum = 1, maximum = 1000)]
    count: Option<usize>,
    /// The last `nextAfter`.
    after: Option<String>,
}

impl PageParams {
    pub(super) fn read(call: &Call) -> Result<Self, Problem> {
        Ok(Self { count: count(&call.params)?, after: call.params.text("after")?.map(str::to_owned) })
    }

    pub(super) fn count(&self) -> usize {
        self.count.unwrap_or(20)
    }

    pub(super) fn paging(&self) -> Paging<'_> {
        Paging { after: self.after.as_deref(), count: self.count() }
    }

    /// A page of a short list that is at hand whole, and the cursor of the next: the key of its last item.
    pub(super) fn slice<T>(
        &self,
        mut items: Vec<T>,
        key: impl Fn(&T) -> &String,
    ) -> Result<(Vec<T>, Option<String>), Problem> {
        if let Some(after) = &self.after {
            let last = items.iter().position(|item| key(item) == after);
            items.drain(..=last.ok_or_else(|| Problem::bad_parameter("after", "is not, or no longer, in this list"))?);
        }
        let next = (items.len() > self.count()).then(|| key(&items[self.count() - 1]).clone());
        items.truncate(self.count());
        Ok((items, next))
    }
}
