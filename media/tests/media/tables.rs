//! Draws a lossless WebP stream that declares many groups of Huffman tables.

/// What follows the size, for a picture of any size. All of its pixels use the last group.
pub(crate) fn many_tables(groups: u32) -> Vec<u8> {
    // Pairs of a value and its number of bits.
    let one_symbol = |symbol: u32| vec![(0b101, 3), (symbol, 8)];
    let image = |green, red| [vec![(0, 1)], [green, red, 0, 0, 0].map(one_symbol).concat()].concat();
    // Gives all symbols the code length that has this place in the format's list of lengths.
    let one_length = |place: usize| [vec![(0, 1), (place as u32 - 3, 4)], vec![(0, 3); place], vec![(1, 3)]].concat();
    let (green, other) =
        ([one_length(14), vec![(1, 1), (5, 3), (2046, 12)]].concat(), [one_length(11), vec![(0, 1)]].concat());
    let group = [green, other.repeat(3), one_symbol(0)].concat();
    let (predictor, colour_cache, grouped) =
        (vec![(1, 1), (0, 2), (0, 3)], vec![(1, 1), (11, 4)], vec![(1, 1), (0, 3)]);
    let last = image((groups - 1) & 255, (groups - 1) >> 8);
    let start = [predictor, image(0, 0), vec![(0, 1)], colour_cache, grouped, last].concat();
    let (mut bytes, mut pending, mut count) = (Vec::new(), 0_u32, 0_u32);
    for (value, bits) in start.into_iter().chain(group.iter().copied().cycle().take(group.len() * groups as usize)) {
        (pending, count) = (pending | value << count, count + bits);
        while count >= 8 {
            bytes.push(pending as u8);
            (pending, count) = (pending >> 8, count - 8);
        }
    }
    bytes.push(pending as u8);
    // Enough for 4 × 4 pixels.
    bytes.resize((bytes.len() + 80) | 1, 0);
    bytes
}
