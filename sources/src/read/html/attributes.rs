//! Counts the attributes of a tag that has not ended yet, which the tokenizer does not reveal.

use std::cmp::Reverse;

/// The states of the HTML standard's tokenizer inside a tag, as far as they decide where an attribute begins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Open,
    TagName,
    BeforeName,
    Name,
    AfterName,
    BeforeValue,
    Quoted(u8),
    Unquoted,
}

/// Only the tokenizer knows which `<` began the tag, so this follows every one. It never counts too few.
#[derive(Default)]
pub(super) struct AttributeCounter {
    /// The states that a tag may be in, each with the most attributes that lead to it.
    tags: Vec<(State, usize)>,
}

impl AttributeCounter {
    /// Reads on from where the last call stopped.
    pub(super) fn most_in(&mut self, text: &str) -> usize {
        for byte in text.bytes() {
            self.tags.retain_mut(|tag| advance(*tag, byte).map(|next| *tag = next).is_some());
            if byte == b'<' {
                self.tags.sort_unstable_by_key(|&(state, count)| (state, Reverse(count)));
                self.tags.dedup_by_key(|(state, _)| *state);
                self.tags.push((State::Open, 0));
            }
        }
        self.tags.iter().map(|(_, count)| *count).max().unwrap_or(0)
    }
}

/// `None` if the tag ends here, or was none.
fn advance((state, count): (State, usize), byte: u8) -> Option<(State, usize)> {
    use State::*;
    let is_space = byte.is_ascii_whitespace();
    let next = match (state, byte) {
        (Quoted(quote), _) if quote == byte => BeforeName,
        (Quoted(_), _) | (Open, b'/') => state,
        (Open, _) if byte.is_ascii_alphabetic() => TagName,
        (Open, _) | (_, b'>') => return None,
        (BeforeValue, b'"' | b'\'') => Quoted(byte),
        (BeforeValue, _) if is_space => BeforeValue,
        (Name | AfterName, _) if is_space => AfterName,
        _ if is_space => BeforeName,
        (BeforeValue | Unquoted, _) => Unquoted,
        (_, b'/') => BeforeName,
        (Name | AfterName, b'=') => BeforeValue,
        (TagName | Name, _) => state,
        (BeforeName | AfterName, _) => return Some((Name, count + 1)),
    };
    Some((next, count))
}
