//! Judges what a picture has outside the part that it shares with another: a border, an app's screen, what a crop took,
//! or a caption, which may make another joke. All lengths are shares of the shared part's width.

use std::ops::Range;

use crate::picture::Plane;

/// A step in grey over two pixels from which there is something to see, and one that the strokes of letters reach.
const FAINT_STEP: u8 = 28;
const STROKE_STEP: u8 = 70;
/// A row through three letters crosses this many steps.
const FEW_LETTERS: usize = 8;
/// Small letters that are taller belong to a caption. Buttons, names and credits have lower ones.
const CAPTION_HEIGHT: f32 = 0.021;
const SMALL_PRINT_HEIGHT: f32 = 0.016;
/// A longer line is a sentence.
const SENTENCE: f32 = 0.4;
/// What a crop may take from a side, as a share of what it leaves.
const CROP: f32 = 0.27;
/// Pixels beside the shared part, which bleeds into them.
const RIM: usize = 3;

#[derive(Debug)]
pub(super) struct Surroundings {
    /// There are words or pictures that may belong to the joke.
    pub(super) matter: bool,
    /// The share of the area that is the picture itself, rather than something put around it.
    pub(super) own_share: f32,
    /// The picture's own area, as a multiple of the shared part.
    pub(super) completeness: f32,
}

/// What lies beyond one side of the shared part.
struct Strip {
    lines: Vec<Line>,
    /// How many of its rows, and of its columns, have anything to see.
    inked: [usize; 2],
    /// Most of it has one colour, or it is blurred.
    is_backdrop: bool,
}

/// A line of text.
#[derive(Debug)]
struct Line {
    height: usize,
    columns: Range<usize>,
}

impl Surroundings {
    pub(super) fn new(luma: &Plane, [left, right, top, bottom]: [f32; 4]) -> Self {
        let (width, height) = (luma.size.width as usize, luma.size.height as usize);
        let pixels =
            |start: f32, end: f32, side: usize| (start * side as f32) as usize..(end * side as f32).ceil() as usize;
        let (columns, rows) = (pixels(left, right, width), pixels(top, bottom, height));
        let [above, below, before, after] = [
            (0..width, 0..rows.start.saturating_sub(RIM)),
            (0..width, rows.end + RIM..height),
            (0..columns.start.saturating_sub(RIM), rows.clone()),
            (columns.end + RIM..width, rows.clone()),
        ]
        .map(|(columns, rows)| Strip::new(luma, columns, rows));

        let share = |pixels: usize| pixels as f32 / columns.len() as f32;
        let (is_large, is_sentence) =
            (|line: &Line| share(line.height) >= CAPTION_HEIGHT, |line: &Line| share(line.columns.len()) >= SENTENCE);
        let is_legible = |line: &Line| share(line.height) >= SMALL_PRINT_HEIGHT;
        // Beside a picture without words, any sentence is the joke. Beside one that has its own, it is a title.
        let is_wordless = || Strip::new(luma, columns.clone(), rows.clone()).lines.is_empty();
        let is_caption =
            |line: &Line| is_sentence(line) && (line.height as f32 >= CAPTION_HEIGHT * width as f32 || is_wordless());
        let is_screen = [&above, &below].iter().all(|strip| strip.is_backdrop && strip.inked[0] > 0)
            && share(height - rows.len()) >= 0.25
            && (5 * height >= 8 * width || !is_wordless());
        let has_words = if is_screen {
            [&above, &below, &before, &after].iter().flat_map(|strip| &strip.lines).any(is_caption)
        } else {
            // An app's logo stands at the right, and an artist signs a narrow margin at the left.
            let is_signature =
                |line: &Line| share(height.saturating_sub(rows.end)) <= 0.09 && 10 * line.columns.end < 4 * width;
            let mut footer =
                below.lines.iter().filter(|line| 10 * line.columns.start < 7 * width && !is_signature(line));
            let mut others = [&above, &before, &after].into_iter().flat_map(|strip| &strip.lines);
            footer.any(|line| is_large(line) || is_caption(line))
                || others.any(|line| is_legible(line) || is_sentence(line))
        };
        let strips =
            [(&above, 0, rows.len()), (&below, 0, rows.len()), (&before, 1, columns.len()), (&after, 1, columns.len())];
        let has_pictures = strips.iter().any(|(strip, axis, shared)| {
            !(is_screen && strip.is_backdrop) && strip.inked[*axis] as f32 > CROP * *shared as f32
        });

        let own = |strip: &Strip, pixels: usize| if strip.is_backdrop { 0 } else { pixels };
        let own_width = columns.len() + own(&before, columns.start) + own(&after, width.saturating_sub(columns.end));
        let own_height = rows.len() + own(&above, rows.start) + own(&below, height.saturating_sub(rows.end));
        let own_area = (own_width * own_height) as f32;
        Self {
            matter: has_words || has_pictures,
            own_share: own_area / (width * height) as f32,
            completeness: own_area / (columns.len() * rows.len()) as f32,
        }
    }
}

impl Strip {
    fn new(luma: &Plane, columns: Range<usize>, rows: Range<usize>) -> Self {
        if columns.len() < 3 || rows.is_empty() {
            return Self { lines: Vec::new(), inked: [0; 2], is_backdrop: false };
        }
        let rows = Vec::from_iter(rows.map(|y| &luma.samples[y * luma.size.width as usize..][columns.clone()]));
        let mut greys = [0; 32];
        rows.iter().flat_map(|row| row.iter().step_by(3)).for_each(|grey| greys[usize::from(grey / 8)] += 3);
        let most_alike = greys.windows(2).map(|pair| pair[0] + pair[1]).max().unwrap_or(0);
        let (mut inked_columns, mut inked_rows) = (vec![false; columns.len()], 0);
        for row in &rows {
            let mut is_inked = false;
            for (inked, (a, b)) in inked_columns.iter_mut().zip(row.iter().zip(&row[2..])) {
                let step = a.abs_diff(*b) >= FAINT_STEP;
                (*inked, is_inked) = (*inked | step, is_inked | step);
            }
            inked_rows += usize::from(is_inked);
        }
        Self {
            lines: lines(&rows),
            inked: [inked_rows, inked_columns.iter().filter(|inked| **inked).count()],
            is_backdrop: inked_rows == 0 || 10 * most_alike >= 6 * rows.len() * columns.len(),
        }
    }
}

/// Text shows as rows that cross many strokes, one below the other.
fn lines(rows: &[&[u8]]) -> Vec<Line> {
    let steps = Vec::from_iter(rows.iter().map(|row| stroke_edges(row)));
    let mut lines = Vec::new();
    for band in steps.split(|steps| steps.len() < FEW_LETTERS).filter(|band| band.len() >= 3) {
        let Some(busiest) = band.iter().max_by_key(|steps| steps.len()) else { continue };
        // Ascenders and descenders are few, so this is the height of the small letters.
        let height = band.iter().filter(|steps| 2 * steps.len() >= busiest.len()).count();
        let runs = busiest.chunk_by(|a, b| b - a <= 2 * height).filter(|run| run.len() >= FEW_LETTERS);
        lines.extend(runs.map(|run| Line { height, columns: run[0]..run[run.len() - 1] }));
    }
    lines
}

/// Where the row turns steeply from dark to light and back.
fn stroke_edges(row: &[u8]) -> Vec<usize> {
    let steep = row.iter().zip(&row[2..]).enumerate().filter(|(_, (a, b))| a.abs_diff(**b) >= STROKE_STEP);
    let mut edges = Vec::from_iter(steep.map(|(x, (a, b))| (x, a < b)));
    edges.dedup_by_key(|(_, rises)| *rises);
    edges.into_iter().map(|(x, _)| x).collect()
}
