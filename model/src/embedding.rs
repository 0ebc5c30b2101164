//! What a picture shows, or a text means, as a direction.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};

/// One signed byte for each dimension, which moves a cosine by about 0.001. It is stored in Base64.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Embedding(pub Vec<u8>);

impl Embedding {
    pub fn new(values: &[f32]) -> Self {
        let largest = values.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        Self(values.iter().map(|value| ((value / largest * 127.0).round() as i8).cast_unsigned()).collect())
    }

    /// Scaled to a length of 1.
    pub fn values(&self) -> impl Iterator<Item = f32> {
        let scale = 1.0 / self.length();
        self.0.iter().map(move |byte| f32::from(byte.cast_signed()) * scale)
    }

    pub fn cosine(&self, other: &Self) -> f32 {
        self.dot(other) as f32 / (self.length() * other.length())
    }

    fn length(&self) -> f32 {
        (self.dot(self).max(1) as f32).sqrt()
    }

    fn dot(&self, other: &Self) -> i32 {
        self.0.iter().zip(&other.0).map(|(a, b)| i32::from(a.cast_signed()) * i32::from(b.cast_signed())).sum()
    }
}

impl From<Embedding> for String {
    fn from(embedding: Embedding) -> Self {
        BASE64_STANDARD.encode(embedding.0)
    }
}

impl TryFrom<String> for Embedding {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(text).map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cosine_survives_rounding_and_storing() {
        let stored = |values: &[f32]| Embedding::try_from(String::from(Embedding::new(values))).unwrap();
        let cosine = stored(&[0.6, -0.8, 0.0]).cosine(&stored(&[0.0, 30.0, 40.0]));
        assert!((cosine + 0.48).abs() < 0.005, "{cosine}");
        assert_eq!(stored(&[0.0; 3]).cosine(&stored(&[1.0; 3])), 0.0);
    }
}
