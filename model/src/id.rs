//! Names that derive from content, so that every node arrives at the same one.

use std::{fmt, io, str::FromStr};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

macro_rules! hex_name {
    ($(#[$doc:meta])* $name:ident, $bytes:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(#[serde(with = "hex")] pub [u8; $bytes]);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut digits = [0; 2 * $bytes];
                hex::encode_to_slice(self.0, &mut digits).map_err(|_| fmt::Error)?;
                f.write_str(str::from_utf8(&digits).map_err(|_| fmt::Error)?)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl FromStr for $name {
            type Err = hex::FromHexError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                hex::FromHex::from_hex(text).map(Self)
            }
        }
    };
}

hex_name!(
    /// A post's identity. Stores and clients keep these, so the derivation can never change.
    PostId,
    16
);
hex_name!(
    /// The SHA-256 of a file.
    FileHash,
    32
);

impl PostId {
    /// `site` is the namespace in which `key`, the site's own id, is unique.
    pub fn new(site: &str, key: &str) -> Self {
        let digest = Sha256::new().chain_update(site).chain_update([0]).chain_update(key).finalize();
        Self(std::array::from_fn(|i| digest[i]))
    }
}

impl FileHash {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }
}

/// Hashes a file as it streams past.
#[derive(Default)]
pub struct Hasher(Sha256);

impl Hasher {
    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn finish(self) -> FileHash {
        FileHash(self.0.finalize().into())
    }
}

impl io::Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_never_change() {
        assert_eq!(PostId::new("reddit", "t3_abc").to_string(), "6cd5e192f9cf2878b5316cb0d4c4a15e");
        assert_eq!(PostId::new("9gag", "aÜ").to_string(), "b139edaf1aa287dcd5770be55586d9d7");
    }

    #[test]
    fn ids_parse_in_any_letter_case_and_only_whole() {
        let id = PostId::new("a", "b");
        assert_eq!(id.to_string().to_uppercase().parse(), Ok(id));
        assert!(id.to_string()[2..].parse::<PostId>().is_err());
    }
}
