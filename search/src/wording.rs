//! Compares the texts in two pictures, allowing for what OCR misreads.

use bowerbird_model::{Post, tokens};

/// Fewer words than this are in many different jokes.
const MIN_WORDS: usize = 3;
/// A longer text is compared by its start.
const MAX_WORDS: usize = 300;

pub(crate) struct Wording(pub(crate) Vec<String>);

impl Wording {
    /// `None` until all its files have been read.
    pub(crate) fn of(post: &Post) -> Option<Self> {
        let texts: Option<Vec<&str>> = post.media.iter().map(|media| media.reading.text.as_deref()).collect();
        Some(Self::new(&texts?.join(" ")))
    }

    fn new(text: &str) -> Self {
        Self(tokens(text).into_iter().take(MAX_WORDS).collect())
    }

    /// The lesser of the two shares of letters whose words the other text has too. 0 for texts too short to tell.
    pub(crate) fn agreement(&self, other: &Self) -> f32 {
        if self.0.len().min(other.0.len()) < MIN_WORDS { 0.0 } else { self.share_in(other).min(other.share_in(self)) }
    }

    fn share_in(&self, other: &Self) -> f32 {
        // OCR often misses a space.
        let unspaced = other.0.concat();
        let is_found = |word: &&String| {
            (word.len() > 3 && unspaced.contains(*word)) || other.0.iter().any(|other| is_misreading(word, other))
        };
        self.0.iter().filter(is_found).map(String::len).sum::<usize>() as f32 / self.0.concat().len() as f32
    }

    /// The two words, if the texts are the same but for one that stands in another's place.
    pub(crate) fn changed_word<'a>(&'a self, other: &'a Self) -> Option<[&'a str; 2]> {
        let pairs = self.0.iter().zip(&other.0).filter(|(a, b)| look(a) != look(b));
        match Vec::from_iter(pairs)[..] {
            [(a, b)] if self.0.len() == other.0.len() && self.0.len() >= MIN_WORDS => Some([a, b]),
            _ => None,
        }
    }
}

/// Whether one may be the other, misread. No number is.
pub(crate) fn is_misreading(a: &str, b: &str) -> bool {
    let is_number = |word: &str| word.chars().all(|c| c.is_ascii_digit());
    a == b || (!(is_number(a) && is_number(b)) && strsim::normalized_levenshtein(&look(a), &look(b)) >= 0.6)
}

/// Signs that look alike become one.
fn look(word: &str) -> String {
    word.replace("rn", "m").replace(['1', 'i'], "l").replace('0', "o").replace('5', "s")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn misreadings_agree_and_other_words_do_not() {
        let told = Wording::new("When the code works on the first try");
        assert!(told.agreement(&Wording::new("WHEN THE C0DE WORKSON\nTHE FlRST TRY")) > 0.9);
        assert!(told.agreement(&Wording::new("When the coffee is gone on Monday")) < 0.6);
        assert_eq!(Wording::new("me irl").agreement(&Wording::new("me irl")), 0.0);
    }

    #[test]
    fn only_a_word_in_anothers_place_is_a_change() {
        let told = Wording::new("error on line 86 again");
        assert_eq!(told.changed_word(&Wording::new("Error on line 72 again")), Some(["86", "72"]));
        for same in ["error 0n 1ine 86 again", "error on line 86 again memes.example", "error on line86 again"] {
            assert_eq!(told.changed_word(&Wording::new(same)), None, "{same}");
        }
        assert!(!is_misreading("86", "87") && is_misreading("first", "frst"));
    }
}
