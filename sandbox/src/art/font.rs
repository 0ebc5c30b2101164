//! A font of capitals made of strokes, and captions set in it.

use super::canvas::{Canvas, Colour, INK, Point, WHITE, flatten};

/// Glyphs are ten units high. The other measures are in the same units.
const HEIGHT: f32 = 10.0;
const LINE: f32 = 15.5;
const GAP: f32 = 3.3;

fn glyph(letter: char) -> &'static str {
    match letter.to_ascii_uppercase() {
        'A' => "M0,10 L2.7,0 L3.3,0 L6,10 M1,7 L5,7",
        'B' => "M0,4.7 L2.5,4.7 Q5,4.7 5,2.3 Q5,0 2.5,0 L0,0 L0,10 L2.6,10 Q5.4,10 5.4,7.3 Q5.4,4.7 2.5,4.7",
        'C' => "M5.4,2 Q5,0 2.8,0 Q0,0 0,3.2 L0,6.8 Q0,10 2.8,10 Q5,10 5.4,8",
        'D' => "M0,0 L0,10 L2,10 Q5.5,10 5.5,6.5 L5.5,3.5 Q5.5,0 2,0 L0,0",
        'E' => "M4.6,0 L0,0 L0,10 L4.6,10 M0,4.9 L3.8,4.9",
        'F' => "M4.6,0 L0,0 L0,10 M0,5 L3.8,5",
        'G' => "M5.4,1.8 Q5,0 2.8,0 Q0,0 0,3.2 L0,6.8 Q0,10 2.8,10 Q5.6,10 5.6,7 L5.6,5.5 L3.2,5.5",
        'H' => "M0,0 L0,10 M5.4,0 L5.4,10 M0,5 L5.4,5",
        'I' => "M0,0 L0,10",
        'J' => "M4.4,0 L4.4,7.4 Q4.4,10 2.2,10 Q0.2,10 0,8",
        'K' => "M0,0 L0,10 M5,0 L0,6 M2,4.2 L5.3,10",
        'L' => "M0,0 L0,10 L4.4,10",
        'M' => "M0,10 L0,0 L0.4,0 L3.8,7.5 L7.2,0 L7.6,0 L7.6,10",
        'N' => "M0,10 L0,0 L0.3,0 L5.3,10 L5.6,10 L5.6,0",
        'O' | '0' => "M0,3.2 Q0,0 2.9,0 Q5.8,0 5.8,3.2 L5.8,6.8 Q5.8,10 2.9,10 Q0,10 0,6.8 L0,3.2",
        'P' => "M0,10 L0,0 L2.4,0 Q5.2,0 5.2,2.9 Q5.2,5.8 2.4,5.8 L0,5.8",
        'Q' => "M0,3.2 Q0,0 2.9,0 Q5.8,0 5.8,3.2 L5.8,6.8 Q5.8,10 2.9,10 Q0,10 0,6.8 L0,3.2 M3.4,7.6 L6,11",
        'R' => "M0,10 L0,0 L2.4,0 Q5.2,0 5.2,2.7 Q5.2,5.4 2.4,5.4 L0,5.4 M2.8,5.6 L5.3,10",
        'S' => "M5,1.6 Q4.6,0 2.6,0 Q0.2,0 0.2,2.4 Q0.2,4.1 2.6,4.9 Q5.2,5.7 5.2,7.5 Q5.2,10 2.6,10 Q0.4,10 0,8.3",
        'T' => "M0,0 L5.6,0 M2.8,0 L2.8,10",
        'U' => "M0,0 L0,7 Q0,10 2.7,10 Q5.4,10 5.4,7 L5.4,0",
        'V' => "M0,0 L2.7,10 L3.1,10 L5.8,0",
        'W' => "M0,0 L2,10 L4.4,1.5 L6.8,10 L8.8,0",
        'X' => "M0,0 L5.4,10 M5.4,0 L0,10",
        'Y' => "M0,0 L2.8,5.6 L5.6,0 M2.8,5.6 L2.8,10",
        'Z' => "M0,0 L5,0 L0,10 L5,10",
        '1' => "M0,1.8 L2.4,0 L2.4,10",
        '2' => "M0,2 Q0.3,0 2.5,0 Q5,0 5,2.6 Q5,4.2 3,6.4 L0,10 L5.1,10",
        '3' => "M0.1,1.5 Q0.6,0 2.5,0 Q4.8,0 4.8,2.4 Q4.8,4.7 2,4.7 Q5.1,4.7 5.1,7.3 Q5.1,10 2.5,10 Q0.5,10 0,8.4",
        '4' => "M4.4,10 L4.4,0 L4,0 L0,7.2 L5.8,7.2",
        '5' => "M4.7,0 L0.6,0 L0.3,4.4 Q5.1,2.8 5.1,7 Q5.1,10 2.5,10 Q0.5,10 0,8.5",
        '6' => "M4.2,0 Q0,0.4 0,6.6 Q0,10 2.6,10 Q5.2,10 5.2,7 Q5.2,4.2 2.7,4.2 Q0.8,4.2 0,6",
        '7' => "M0,0 L5,0 L1.6,10",
        '8' => "M2.6,4.7 Q-2,0 2.6,0 Q7.2,0 2.6,4.7 Q-2.6,10 2.6,10 Q7.8,10 2.6,4.7",
        '9' => "M1,10 Q5.2,9.6 5.2,3.4 Q5.2,0 2.6,0 Q0,0 0,3 Q0,5.8 2.5,5.8 Q4.4,5.8 5.2,4",
        '.' => "M0,9.8 L0,10",
        ',' => "M0.6,9.6 L0,11.6",
        ':' => "M0,3.6 L0,3.8 M0,9.8 L0,10",
        '\'' => "M0.2,0 L0,2.4",
        '"' => "M0,0 L0,2.4 M2.8,0 L2.8,2.4",
        '-' => "M0,5.6 L3,5.6",
        '?' => "M0,1.8 Q0.3,0 2.3,0 Q4.6,0 4.6,2.2 Q4.6,3.6 3.3,4.4 Q2.2,5.1 2.2,6.4 M2.2,9.8 L2.2,10",
        _ => "",
    }
}

fn advance(letter: char) -> f32 {
    let right = flatten(glyph(letter)).concat().into_iter().map(|(x, _)| x).reduce(f32::max);
    right.unwrap_or(1.2) + GAP
}

fn measure(text: &str) -> f32 {
    text.chars().map(advance).sum::<f32>() - GAP
}

/// Splits the text into lines of about the same width.
fn wrap(text: &str, lines: usize) -> Vec<&str> {
    let share = measure(text) / lines as f32;
    let misfit = |at: usize| (measure(&text[..at]) - share).abs();
    let spaces = text.match_indices(' ').map(|(at, _)| at);
    match spaces.min_by(|&a, &b| misfit(a).total_cmp(&misfit(b))) {
        Some(at) if lines > 1 => [vec![&text[..at]], wrap(&text[at + 1..], lines - 1)].concat(),
        _ => vec![text],
    }
}

pub(super) struct Caption<'a> {
    lines: Vec<&'a str>,
    /// Pixels to a unit.
    scale: f32,
}

impl<'a> Caption<'a> {
    /// Sets the text in as few lines as keep its letters near the wanted height. Both measures are in pixels.
    pub(super) fn fit(text: &'a str, width: f32, letter_height: f32) -> Self {
        let wanted = letter_height / HEIGHT;
        let lines = wrap(text, (measure(text) * wanted * 0.8 / width).ceil() as usize);
        let widest = lines.iter().map(|line| measure(line)).fold(1.0, f32::max);
        Self { lines, scale: wanted.min(width / widest) }
    }

    pub(super) fn height(&self) -> f32 {
        ((self.lines.len() - 1) as f32 * LINE + HEIGHT) * self.scale
    }

    /// Dark letters. `top` is the middle of the caption's upper edge.
    pub(super) fn print(&self, canvas: &mut Canvas, top: Point) {
        self.trace(canvas, top, 1.9, INK);
    }

    /// White letters with a dark outline.
    pub(super) fn shout(&self, canvas: &mut Canvas, top: Point) {
        self.trace(canvas, top, 4.7, INK);
        self.trace(canvas, top, 2.3, WHITE);
    }

    fn trace(&self, canvas: &mut Canvas, top: Point, weight: f32, colour: Colour) {
        let mut pen = canvas.pen(top, self.scale);
        for (row, line) in self.lines.iter().enumerate() {
            let mut x = -measure(line) / 2.0;
            for letter in line.chars() {
                pen.at(x, row as f32 * LINE, 1.0).stroke(glyph(letter), weight, colour);
                x += advance(letter);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::art::jokes::{CHOICES, ONE_LINERS, REACTIONS};

    #[test]
    fn every_letter_of_every_caption_has_a_glyph() {
        let one_liners = ONE_LINERS.iter().map(|joke| joke.2);
        for caption in one_liners.chain(REACTIONS.iter().map(|joke| joke.2)).chain(CHOICES.iter().map(|joke| joke.1)) {
            assert!(caption.chars().all(|letter| " |".contains(letter) || !glyph(letter).is_empty()), "{caption}");
        }
    }
}
