//! Reading order. Lines that lie close form a block, such as a caption or a speech bubble, which is read to its end
//! before the next.

use super::region::Region;

#[derive(Clone, Copy)]
struct Span(f32, f32);

impl Span {
    fn around(middle: f32, length: f32) -> Self {
        Self(middle - length / 2.0, middle + length / 2.0)
    }

    fn length(self) -> f32 {
        self.1 - self.0
    }

    /// Negative for a gap.
    fn overlap(self, other: Self) -> f32 {
        self.1.min(other.1) - self.0.max(other.0)
    }

    fn is_level_with(self, other: Self) -> bool {
        self.overlap(other) > 0.6 * self.length().min(other.length())
    }

    fn union(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }
}

/// Some text and where it lies.
struct Placed {
    x: Span,
    y: Span,
    text: String,
}

pub(super) struct Line {
    placed: Placed,
    vertical: bool,
}

impl Line {
    pub(super) fn new(region: &Region, text: String) -> Self {
        let (x, y) = (Span::around(region.centre.0, region.width), Span::around(region.centre.1, region.height));
        Self { placed: Placed { x, y, text }, vertical: region.is_vertical() }
    }

    /// Its extent along the writing, and from line to line. Columns follow each other from the right.
    fn spans(&self) -> (Span, Span) {
        let Placed { x, y, .. } = self.placed;
        if self.vertical { (y, Span(-x.1, -x.0)) } else { (x, y) }
    }

    fn adjoins(&self, other: &Self) -> bool {
        let ((along, across), (other_along, other_across)) = (self.spans(), other.spans());
        let size = across.length().min(other_across.length());
        let alike = self.vertical == other.vertical && across.length().max(other_across.length()) < 2.0 * size;
        let widest_gap = if across.is_level_with(other_across) { 0.5 * size } else { 0.0 };
        alike && along.overlap(other_along) > -widest_gap && across.overlap(other_across) > -0.7 * size
    }
}

pub(super) fn join(mut lines: Vec<Line>) -> String {
    let mut blocks = Vec::new();
    while let Some(first) = lines.pop() {
        let (mut block, mut next) = (vec![first], 0);
        while let Some(line) = block.get(next) {
            let neighbours: Vec<Line> = lines.extract_if(.., |other| line.adjoins(other)).collect();
            block.extend(neighbours);
            next += 1;
        }
        blocks.push(join_block(block));
    }
    by_rows(blocks, "\n")
}

fn join_block(lines: Vec<Line>) -> Placed {
    let first = (lines[0].placed.x, lines[0].placed.y);
    let (x, y) = lines.iter().fold(first, |(x, y), line| (x.union(line.placed.x), y.union(line.placed.y)));
    let level = lines.into_iter().map(|line| {
        let (x, y) = line.spans();
        Placed { x, y, text: line.placed.text }
    });
    Placed { x, y, text: by_rows(level.collect(), " ") }
}

/// From the top down, and from the left within a row.
fn by_rows(mut pieces: Vec<Placed>, separator_in_row: &str) -> String {
    pieces.sort_by(|a, b| a.y.0.total_cmp(&b.y.0));
    let mut rows: Vec<Vec<Placed>> = Vec::new();
    for piece in pieces {
        let beside = |other: &Placed| other.y.is_level_with(piece.y) && !other.x.is_level_with(piece.x);
        match rows.last_mut() {
            Some(row) if row.iter().all(beside) => row.push(piece),
            _ => rows.push(vec![piece]),
        }
    }
    let texts = rows.into_iter().map(|mut row| {
        row.sort_by(|a, b| a.x.0.total_cmp(&b.x.0));
        row.into_iter().map(|piece| piece.text).collect::<Vec<_>>().join(separator_in_row)
    });
    texts.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line is its text and its left, top, width and height.
    #[track_caller]
    fn check(lines: &[(&str, [u16; 4])], expected: &str) {
        let lines = lines.iter().map(|(text, measures)| {
            let [left, top, width, height] = measures.map(f32::from);
            let region = Region { centre: (left + width / 2.0, top + height / 2.0), width, height, tilt: 0.0 };
            Line::new(&region, text.to_string())
        });
        assert_eq!(join(lines.collect()), expected);
    }

    #[test]
    fn a_bubble_is_read_to_its_end_before_the_one_beside_it() {
        let (left, right) = ([0, 4, 90, 20], [200, 0, 90, 20]);
        let lines = [("c", right), ("a", left), ("d", [210, 22, 70, 20]), ("b", [9, 26, 70, 20])];
        check(&[&[("e", [0, 300, 290, 20])], &lines[..]].concat(), "a\nb\nc\nd\ne");
    }

    #[test]
    fn the_pieces_of_a_line_are_joined() {
        check(&[("b", [95, 0, 90, 20]), ("a", [0, 2, 90, 20]), ("c", [0, 24, 185, 20])], "a b\nc");
    }

    #[test]
    fn columns_are_read_from_the_right() {
        check(&[("b", [0, 0, 20, 120]), ("a", [24, 0, 20, 90])], "a\nb");
    }

    #[test]
    fn no_lines_are_no_text() {
        check(&[], "");
    }
}
