use std::fs;

use kitoken::Kitoken;

use super::{DIMENSIONS, QUERY_TOWER, TOKEN_TABLE, TOKENIZER, TOKENS, token_table::TokenTable, unit_length};
use crate::{
    Result, VisionError,
    installed::{Installed, unreadable},
    runtime::{Network, Runtime},
};

const PADDING: u32 = 0;
const END: u32 = 1;

pub struct QueryEncoder {
    tokenizer: Kitoken,
    table: TokenTable,
    tower: Network,
}

impl QueryEncoder {
    pub(crate) fn load(files: &Installed, runtime: &Runtime) -> Result<Self> {
        let path = files.checked(TOKENIZER)?;
        let vocabulary = fs::read(&path).map_err(unreadable(&path))?;
        Ok(Self {
            tokenizer: Kitoken::from_sentencepiece_slice(&vocabulary).map_err(VisionError::runtime)?,
            table: TokenTable::open(files.checked(TOKEN_TABLE)?)?,
            tower: runtime.network(&files.checked(QUERY_TOWER)?)?,
        })
    }

    /// A vector of unit length, for the first 63 tokens.
    pub fn embed(&mut self, text: &str) -> Result<[f32; DIMENSIONS]> {
        let mut tokens = self.tokens(text)?;
        tokens.truncate(TOKENS - 1);
        tokens.push(END);
        tokens.resize(TOKENS, PADDING);
        self.tower.run(&[1, TOKENS, DIMENSIONS], &self.table.look_up(&tokens)?, unit_length)?
    }

    /// Of the whole text, without the end mark and the padding.
    pub fn token_count(&self, text: &str) -> usize {
        self.tokens(text).map_or(0, |tokens| tokens.len())
    }

    fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        self.tokenizer.encode(text.to_lowercase(), false).map_err(VisionError::runtime)
    }
}
