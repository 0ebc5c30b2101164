//! Typed reads that can be combined, so that several take one round trip.

use std::vec;

use crate::{
    Result, Store,
    backend::{Found, LogRow, Read, Row, StoredPost, Tombstone},
};

type Parse<T> = Box<dyn FnOnce(&mut vec::IntoIter<Found>) -> Result<T> + Send>;

/// Something to read. Nothing happens until it is given to [`Store::read`].
#[must_use]
pub struct Query<T> {
    reads: Vec<Read>,
    parse: Parse<T>,
}

impl Store {
    /// Takes a query, or a tuple or list of them, which are read in that order.
    pub async fn read<Q: IntoQuery>(&self, query: Q) -> Result<Q::Output> {
        let Query { reads, parse } = query.into_query();
        let found = if reads.is_empty() { Vec::new() } else { self.database.read(reads).await? };
        parse(&mut found.into_iter())
    }
}

impl<T: 'static> Query<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U + Send + 'static) -> Query<U> {
        self.try_map(|value| Ok(convert(value)))
    }

    pub(crate) fn try_map<U>(self, convert: impl FnOnce(T) -> Result<U> + Send + 'static) -> Query<U> {
        Query { reads: self.reads, parse: Box::new(|found| convert((self.parse)(found)?)) }
    }
}

impl<T: 'static> Query<Vec<T>> {
    /// Looks keys up, in reads that any database takes. No keys make no read.
    pub(crate) fn by_keys<K>(keys: impl IntoIterator<Item = K>, read: impl Fn(Vec<K>) -> Self) -> Self {
        const KEYS_PER_READ: usize = 2000;
        let (mut keys, mut queries) = (keys.into_iter().peekable(), Vec::new());
        while keys.peek().is_some() {
            queries.push(read(keys.by_ref().take(KEYS_PER_READ).collect()));
        }
        queries.into_query().map(|lists| lists.into_iter().flatten().collect())
    }
}

/// For each kind of answer, the query that expects it.
macro_rules! answers {
    ($($name:ident: $variant:ident($type:ty)),*) => {$(
        impl Query<$type> {
            pub(crate) fn $name(read: Read) -> Self {
                let parse = |found: &mut vec::IntoIter<Found>| match found.next() {
                    Some(Found::$variant(value)) => Ok(value),
                    _ => unreachable!("a database answers each read in kind"),
                };
                Self { reads: vec![read], parse: Box::new(parse) }
            }
        }
    )*};
}

answers! {
    posts: Posts(Vec<StoredPost>),
    tombstones: Tombstones(Vec<Tombstone>),
    log: Log(Vec<LogRow>),
    rows: Rows(Vec<Row>),
    count: Count(u64),
    counts: Counts(Vec<(String, u64)>)
}

pub trait IntoQuery {
    type Output: 'static;

    fn into_query(self) -> Query<Self::Output>;
}

impl<T: 'static> IntoQuery for Query<T> {
    type Output = T;

    fn into_query(self) -> Self {
        self
    }
}

impl<Q: IntoQuery> IntoQuery for Vec<Q> {
    type Output = Vec<Q::Output>;

    fn into_query(self) -> Query<Self::Output> {
        let (mut reads, mut parts) = (Vec::new(), Vec::new());
        for query in self.into_iter().map(Q::into_query) {
            reads.extend(query.reads);
            parts.push(query.parse);
        }
        Query { reads, parse: Box::new(|found| parts.into_iter().map(|parse| parse(found)).collect()) }
    }
}

impl<Q: IntoQuery> IntoQuery for Option<Q> {
    type Output = Option<Q::Output>;

    fn into_query(self) -> Query<Self::Output> {
        Vec::from_iter(self).into_query().map(|mut outputs| outputs.pop())
    }
}

macro_rules! tuple {
    ($($type:ident $name:ident),*) => {
        impl<$($type: IntoQuery),*> IntoQuery for ($($type,)*) {
            type Output = ($($type::Output,)*);

            fn into_query(self) -> Query<Self::Output> {
                let (($($name,)*), mut reads) = (self, Vec::new());
                $(
                    let Query { reads: more, parse: $name } = $name.into_query();
                    reads.extend(more);
                )*
                Query { reads, parse: Box::new(|found| Ok(($($name(found)?,)*))) }
            }
        }
    };
}

tuple!(A a, B b);
tuple!(A a, B b, C c);
tuple!(A a, B b, C c, D d);

impl IntoQuery for () {
    type Output = ();

    fn into_query(self) -> Query<()> {
        Query { reads: Vec::new(), parse: Box::new(|_| Ok(())) }
    }
}
