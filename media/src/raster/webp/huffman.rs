//! The prefix codes of lossless WebP, decoded a bit at a time: we read only the small images before the pixels.

use std::io::{BufRead, Bytes};

/// The order in which the code for code lengths lists its own lengths.
const LENGTH_ORDER: [usize; 19] = [17, 18, 0, 1, 2, 3, 4, 5, 16, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

pub(super) struct Bits<R> {
    bytes: Bytes<R>,
    pending: u32,
    count: u32,
}

impl<R: BufRead> Bits<R> {
    pub(super) fn new(stream: R) -> Self {
        Self { bytes: stream.bytes(), pending: 0, count: 0 }
    }

    /// Up to 24 bits, the lowest first.
    pub(super) fn read(&mut self, count: u32) -> Option<u32> {
        while self.count < count {
            self.pending |= u32::from(self.bytes.next()?.ok()?) << self.count;
            self.count += 8;
        }
        let value = self.pending & ((1 << count) - 1);
        (self.pending, self.count) = (self.pending >> count, self.count - count);
        Some(value)
    }

    pub(super) fn flag(&mut self) -> Option<bool> {
        Some(self.read(1)? == 1)
    }
}

pub(super) enum Code {
    /// Takes no bits.
    Single(u32),
    /// For each length from one bit on, the symbols in the order of their codewords.
    ByLength(Vec<Vec<u32>>),
}

impl Code {
    pub(super) fn read(bits: &mut Bits<impl BufRead>, symbols: u32) -> Option<Self> {
        if bits.flag()? {
            let (has_two, first_bits) = (bits.flag()?, 1 + 7 * bits.read(1)?);
            let first = bits.read(first_bits)?;
            let listed = if has_two { vec![first, bits.read(8)?] } else { vec![first] };
            return listed.iter().all(|&symbol| symbol < symbols).then(|| Self::new(vec![listed]));
        }
        let mut lengths = [0; LENGTH_ORDER.len()];
        for &symbol in &LENGTH_ORDER[..4 + bits.read(4)? as usize] {
            lengths[symbol] = bits.read(3)?;
        }
        Some(Self::from_lengths(&Self::from_lengths(&lengths).read_lengths(bits, symbols)?))
    }

    fn read_lengths(&self, bits: &mut Bits<impl BufRead>, symbols: u32) -> Option<Vec<u32>> {
        let mut entries = symbols;
        if bits.flag()? {
            let width = 2 + 2 * bits.read(3)?;
            entries = 2 + bits.read(width)?;
        }
        let (mut lengths, mut previous) = (Vec::new(), 8);
        while entries > 0 && lengths.len() < symbols as usize {
            let (length, times) = match self.decode(bits)? {
                16 => (previous, 3 + bits.read(2)?),
                17 => (0, 3 + bits.read(3)?),
                18 => (0, 11 + bits.read(7)?),
                length => (length, 1),
            };
            lengths.resize(lengths.len() + times as usize, length);
            (entries, previous) = (entries - 1, if length == 0 { previous } else { length });
        }
        (lengths.len() <= symbols as usize).then_some(lengths)
    }

    fn from_lengths(lengths: &[u32]) -> Self {
        let mut by_length = vec![Vec::new(); 15];
        for (symbol, &length) in (0..).zip(lengths).filter(|(_, length)| **length > 0) {
            by_length[length as usize - 1].push(symbol);
        }
        Self::new(by_length)
    }

    fn new(by_length: Vec<Vec<u32>>) -> Self {
        match by_length.concat()[..] {
            [only] => Self::Single(only),
            _ => Self::ByLength(by_length),
        }
    }

    pub(super) fn decode(&self, bits: &mut Bits<impl BufRead>) -> Option<u32> {
        let by_length = match self {
            Self::Single(symbol) => return Some(*symbol),
            Self::ByLength(by_length) => by_length,
        };
        let mut index = 0;
        for symbols in by_length {
            index = 2 * index + bits.read(1)? as usize;
            if let Some(symbol) = symbols.get(index) {
                return Some(*symbol);
            }
            index -= symbols.len();
        }
        None
    }
}
