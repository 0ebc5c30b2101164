//! Anti-aliased fills and strokes.
//!
//! Paths are written in a subset of SVG's notation: absolute `M`, `L` and `Q`, each followed by one set of points.

use std::f32::consts::TAU;

/// `0xRRGGBB`.
pub(super) type Colour = u32;
pub(super) type Point = (f32, f32);

pub(super) const INK: Colour = 0x2B2233;
pub(super) const WHITE: Colour = 0xFFFFFF;

fn channels(colour: Colour) -> [u8; 3] {
    let [_, red, green, blue] = colour.to_be_bytes();
    [red, green, blue]
}

fn blend(under: [u8; 3], over: [u8; 3], share: f32) -> [u8; 3] {
    [0, 1, 2].map(|at| (f32::from(under[at]) * (1.0 - share) + f32::from(over[at]) * share + 0.5) as u8)
}

pub(super) fn mix(base: Colour, other: Colour, share: f32) -> Colour {
    let [red, green, blue] = blend(channels(base), channels(other), share);
    u32::from_be_bytes([0, red, green, blue])
}

pub(super) struct Canvas {
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) pixels: Vec<[u8; 3]>,
}

impl Canvas {
    pub(super) fn new(width: usize, height: usize, colour: Colour) -> Self {
        Self { width, height, pixels: vec![channels(colour); width * height] }
    }

    /// A pen whose origin is at this pixel, and whose unit is `scale` pixels.
    pub(super) fn pen(&mut self, origin: Point, scale: f32) -> Pen<'_> {
        Pen { canvas: self, origin, scale: (scale, scale) }
    }

    pub(super) fn paste(&mut self, other: &Canvas, left: usize, top: usize) {
        for (row, pixels) in self.pixels.chunks_mut(self.width).skip(top).zip(other.pixels.chunks(other.width)) {
            row[left..left + other.width].copy_from_slice(pixels);
        }
    }

    /// Bilinear.
    pub(super) fn between_pixels(&self, x: f32, y: f32) -> [u8; 3] {
        let pixel = |x: f32, y: f32| {
            self.pixels[(y as usize).min(self.height - 1) * self.width + (x as usize).min(self.width - 1)]
        };
        let row = |y: f32| blend(pixel(x, y), pixel(x + 1.0, y), x.max(0.0).fract());
        blend(row(y), row(y + 1.0), y.max(0.0).fract())
    }

    /// Samples four lines in each row of pixels, and measures the coverage along them exactly.
    fn fill(&mut self, polygon: &[Point], colour: Colour) {
        let (top, bottom) = polygon.iter().fold((f32::MAX, 0.0_f32), |(low, high), p| (low.min(p.1), high.max(p.1)));
        let mut coverage = vec![0.0; self.width];
        let mut crossings = Vec::new();
        for y in top as usize..(bottom as usize + 1).min(self.height) {
            for line in [0.125, 0.375, 0.625, 0.875].map(|offset| y as f32 + offset) {
                let edges = polygon.iter().zip(polygon.iter().cycle().skip(1));
                let crossed = edges.filter(|(a, b)| (a.1 <= line) != (b.1 <= line));
                crossings.clear();
                crossings.extend(crossed.map(|(a, b)| a.0 + (line - a.1) / (b.1 - a.1) * (b.0 - a.0)));
                crossings.sort_by(f32::total_cmp);
                for &[from, to] in crossings.as_chunks().0 {
                    for (x, covered) in coverage.iter_mut().enumerate().take(to.ceil() as usize).skip(from as usize) {
                        *covered += (to.min(x as f32 + 1.0) - from.max(x as f32)) / 4.0;
                    }
                }
            }
            for (pixel, covered) in self.pixels[y * self.width..].iter_mut().zip(&mut coverage) {
                if *covered > 0.0 {
                    *pixel = blend(*pixel, channels(colour), std::mem::take(covered));
                }
            }
        }
    }

    /// A line with round ends.
    fn segment(&mut self, a: Point, b: Point, radius: f32, colour: Colour) {
        let span = |a: f32, b: f32, limit: usize| {
            (a.min(b) - radius - 1.0) as usize..((a.max(b) + radius + 2.0) as usize).min(limit)
        };
        let (dx, dy) = (b.0 - a.0, b.1 - a.1);
        let length_squared = (dx * dx + dy * dy).max(f32::EPSILON);
        for y in span(a.1, b.1, self.height) {
            for x in span(a.0, b.0, self.width) {
                let (px, py) = (x as f32 + 0.5 - a.0, y as f32 + 0.5 - a.1);
                let along = ((px * dx + py * dy) / length_squared).clamp(0.0, 1.0);
                let (off_x, off_y) = (px - along * dx, py - along * dy);
                let covered = radius + 0.5 - (off_x * off_x + off_y * off_y).sqrt();
                if covered > 0.0 {
                    let pixel = &mut self.pixels[y * self.width + x];
                    *pixel = blend(*pixel, channels(colour), covered.min(1.0));
                }
            }
        }
    }
}

pub(super) struct Pen<'a> {
    canvas: &'a mut Canvas,
    origin: Point,
    scale: Point,
}

impl Pen<'_> {
    /// A pen whose origin is at this point, and whose unit is `scale` of this one's.
    pub(super) fn at(&mut self, x: f32, y: f32, scale: f32) -> Pen<'_> {
        let (origin, scale) = (self.place((x, y)), (self.scale.0 * scale, self.scale.1 * scale));
        Pen { canvas: self.canvas, origin, scale }
    }

    /// Draws something, and its mirror image.
    pub(super) fn both_sides(&mut self, draw: impl Fn(&mut Pen)) {
        draw(self);
        draw(&mut Pen { canvas: self.canvas, origin: self.origin, scale: (-self.scale.0, self.scale.1) });
    }

    pub(super) fn polygon(&mut self, points: impl IntoIterator<Item = Point>, colour: Colour) {
        let pixels: Vec<Point> = points.into_iter().map(|point| self.place(point)).collect();
        self.canvas.fill(&pixels, colour);
    }

    pub(super) fn oval(&mut self, (x, y): Point, (rx, ry): Point, colour: Colour) {
        let angles = (0..64_u8).map(|step| f32::from(step) / 64.0 * TAU);
        self.polygon(angles.map(|angle| (x + rx * angle.cos(), y + ry * angle.sin())), colour);
    }

    pub(super) fn disc(&mut self, centre: Point, radius: f32, colour: Colour) {
        self.oval(centre, (radius, radius), colour);
    }

    pub(super) fn fill(&mut self, path: &str, colour: Colour) {
        for outline in flatten(path) {
            self.polygon(outline, colour);
        }
    }

    pub(super) fn stroke(&mut self, path: &str, width: f32, colour: Colour) {
        for line in flatten(path) {
            for ends in line.windows(2) {
                self.canvas.segment(self.place(ends[0]), self.place(ends[1]), width * self.scale.1 / 2.0, colour);
            }
        }
    }

    fn place(&self, (x, y): Point) -> Point {
        (self.origin.0 + x * self.scale.0, self.origin.1 + y * self.scale.1)
    }
}

/// Turns a path into runs of straight lines.
pub(super) fn flatten(path: &str) -> Vec<Vec<Point>> {
    let point = |text: &str| {
        let (x, y) = text.split_once(',')?;
        Some((x.parse::<f32>().ok()?, y.parse::<f32>().ok()?))
    };
    let run = |text: &str| {
        let mut line: Vec<Point> = Vec::new();
        for step in text.split(['L', 'Q']) {
            let points: Option<Vec<Point>> = step.split_whitespace().map(point).collect();
            match (line.last().copied(), points.as_deref()) {
                (_, Some(&[to])) => line.push(to),
                (Some(from), Some(&[via, to])) => line.extend((1..=12_u8).map(|step| {
                    let t = f32::from(step) / 12.0;
                    let curve =
                        |a: f32, b: f32, c: f32| (1.0 - t) * (1.0 - t) * a + 2.0 * t * (1.0 - t) * b + t * t * c;
                    (curve(from.0, via.0, to.0), curve(from.1, via.1, to.1))
                })),
                _ => panic!("malformed path: {path}"),
            }
        }
        line
    };
    path.split('M').skip(1).map(run).collect()
}
