//! Reads one line. For each narrow slice of it, the network gives the probability of every character and of none.

use std::iter;

use image::{RgbImage, imageops};

use super::region::Region;
use crate::{Result, pixels, runtime::Network};

const HEIGHT: u32 = 48;
const MIN_WIDTH: u32 = 16;
const MAX_WIDTH: u32 = 3200;

const MIN_CONFIDENCE: f32 = 0.6;
/// An eye or a button easily passes for one or two characters.
const MIN_CONFIDENCE_IF_SHORT: f32 = 0.9;

pub(super) struct Recogniser {
    network: Network,
    /// By the network's classes. The first, which means no character, is empty.
    alphabet: Vec<String>,
}

#[derive(Default)]
struct Reading {
    text: String,
    confidence: f32,
}

impl Recogniser {
    pub(super) fn new(network: Network) -> Result<Self> {
        let listed = network.metadata("character")?;
        let alphabet = iter::once("").chain(listed.lines()).chain([" "]).map(String::from).collect();
        Ok(Self { network, alphabet })
    }

    /// `None` if it is probably not text.
    pub(super) fn read(&mut self, picture: &RgbImage, region: &Region) -> Result<Option<String>> {
        let line = region.cut_from(picture);
        // A column of Chinese or Japanese is read lying on its left side. Other text may run up as well as down.
        let turns = match region.is_vertical() {
            true => vec![imageops::rotate270(&line), imageops::rotate90(&line)],
            false => vec![line],
        };
        let mut best = Reading::default();
        for line in turns {
            let reading = self.read_level(&line)?;
            if reading.confidence > best.confidence {
                best = reading;
            }
        }
        let letters = best.text.chars().filter(|letter| letter.is_alphanumeric()).count();
        let needed = if letters > 2 { MIN_CONFIDENCE } else { MIN_CONFIDENCE_IF_SHORT };
        Ok((letters > 0 && best.confidence >= needed).then(|| best.text.trim().into()))
    }

    fn read_level(&mut self, line: &RgbImage) -> Result<Reading> {
        let width = (line.width() * HEIGHT / line.height()).next_multiple_of(8).clamp(MIN_WIDTH, MAX_WIDTH);
        let input = pixels::planes(&pixels::resize(line, 0..line.height(), width, HEIGHT)?, pixels::BGR);
        self.network.run(&[1, 3, HEIGHT as usize, width as usize], &input, |slices| decode(slices, &self.alphabet))
    }
}

/// A character that spans several slices counts once; a true double has an empty slice in between.
fn decode(slices: &[f32], alphabet: &[String]) -> Reading {
    let mut likeliest: Vec<(usize, f32)> = slices
        .chunks_exact(alphabet.len())
        .filter_map(|classes| classes.iter().copied().enumerate().max_by(|a, b| a.1.total_cmp(&b.1)))
        .collect();
    likeliest.dedup_by_key(|(class, _)| *class);
    likeliest.retain(|(class, _)| *class != 0);
    Reading {
        text: likeliest.iter().map(|(class, _)| alphabet[*class].as_str()).collect(),
        confidence: likeliest.iter().map(|(_, probability)| probability).sum::<f32>() / likeliest.len().max(1) as f32,
    }
}
