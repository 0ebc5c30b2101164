//! Puts a joke, a character and a backdrop together.

use std::f32::consts::TAU;

use fastrand::Rng;

use super::{
    canvas::{Canvas, Colour, INK, Pen, WHITE, mix},
    cast::{CAST, Character},
    edits::Edit,
    encode,
    face::Mood,
    font::Caption,
    jokes::{CHOICES, ONE_LINERS, REACTIONS},
};

const DAY: [Colour; 10] =
    [0x7FD1C7, 0xFFC857, 0xF79489, 0x8FB8F5, 0xB9A0EB, 0xA8DB8F, 0xF7A8C9, 0x5BC0EB, 0xFF9E5E, 0x4FB0A5];
const NIGHT: [Colour; 4] = [0x2E2A66, 0x1F3A63, 0x4A2A6B, 0x1E4B5C];

enum Layout {
    /// Outlined captions above and below the character.
    Classic(Mood),
    /// A white band with the caption, over the character's reaction.
    Header(Mood),
    /// The character turns one thing down and likes another.
    TwoPanels,
}

pub(crate) struct Meme {
    number: u64,
    layout: Layout,
    character: Character,
    topic: &'static str,
    caption: &'static str,
    title: &'static str,
}

impl Meme {
    /// Consecutive numbers use up every joke before one returns, with other colours and, where it can, another character.
    pub(crate) fn new(number: u64) -> Self {
        /// Shares no factor with the number of jokes.
        const STRIDE: u64 = 37;
        let jokes = (ONE_LINERS.len() + REACTIONS.len() + CHOICES.len()) as u64;
        let index = (number % jokes * STRIDE % jokes) as usize;
        let anyone = CAST[(index * 5 + (number / jokes % 12) as usize) % CAST.len()];
        let (layout, character, topic, caption, title) = match index.checked_sub(ONE_LINERS.len()) {
            None => {
                let (character, mood, caption, title) = ONE_LINERS[index];
                (Layout::Classic(mood), character, "funny", caption, title)
            }
            Some(index) if index < REACTIONS.len() => {
                let (mood, topic, caption, title) = REACTIONS[index];
                (Layout::Header(mood), anyone, topic, caption, title)
            }
            Some(index) => {
                let (topic, caption, title) = CHOICES[index - REACTIONS.len()];
                (Layout::TwoPanels, anyone, topic, caption, title)
            }
        };
        Self { number, layout, character, topic, caption, title }
    }

    pub(crate) fn title(&self) -> &'static str {
        self.title
    }

    pub(crate) fn tags(&self) -> [&'static str; 2] {
        [self.character.tag, self.topic]
    }

    /// The same picture at any width.
    pub(crate) fn jpeg(&self, width: usize, quality: u8) -> Vec<u8> {
        encode(&self.canvas(width).pixels, width, quality, 0)
    }

    pub(crate) fn labelled(&self, take: u32, width: usize) -> Vec<u8> {
        encode(&self.with_label(take, width).pixels, width, 80, 0)
    }

    pub(crate) fn edited(&self, take: u32, edit: Edit) -> Vec<u8> {
        let canvas = edit.apply(720, |width| self.with_label(take, width));
        encode(&canvas.pixels, canvas.width, 70, 0)
    }

    fn with_label(&self, take: u32, width: usize) -> Canvas {
        let mut canvas = self.canvas(width);
        let (text, middle) = (format!("Take {take}"), (width as f32 / 2.0, canvas.height as f32 / 2.0));
        Caption::fit(&text, width as f32 * 0.8, width as f32 * 0.05).shout(&mut canvas, middle);
        canvas
    }

    fn canvas(&self, width: usize) -> Canvas {
        let mut rng = Rng::with_seed(self.number);
        let coat = pick(&mut rng, &self.character.coats);
        let painter = Painter { rng, character: self.character, coat, width };
        let halves = self.caption.split_once('|').unwrap_or_default();
        match self.layout {
            Layout::Classic(mood) => painter.classic(mood, halves),
            Layout::Header(mood) => painter.header(mood, self.caption),
            Layout::TwoPanels => painter.two_panels(halves),
        }
    }
}

fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

struct Painter {
    rng: Rng,
    character: Character,
    coat: Colour,
    width: usize,
}

impl Painter {
    fn classic(mut self, mood: Mood, (upper, lower): (&str, &str)) -> Canvas {
        let width = self.width as f32;
        let height = width * pick(&mut self.rng, &[1.0, 1.1, 1.25, 1.4]);
        let margin = width * 0.055;
        let [upper, lower] = [upper, lower].map(|text| Caption::fit(text, width * 0.88, width * 0.07));
        let (top, bottom) = (margin + upper.height(), height - margin - lower.height());
        let scale = ((bottom - top) / 215.0).min(width / 235.0);
        let mut canvas = self.scene(mood, self.width, height, (top + bottom) / 2.0 + scale * 3.0, scale);
        upper.shout(&mut canvas, (width / 2.0, margin));
        lower.shout(&mut canvas, (width / 2.0, bottom));
        canvas
    }

    fn header(mut self, mood: Mood, text: &str) -> Canvas {
        let width = self.width as f32;
        let caption = Caption::fit(text, width * 0.88, width * 0.052);
        let band = caption.height() + width * 0.11;
        let height = width * pick(&mut self.rng, &[0.6, 0.75, 0.9, 1.05]);
        let scene = self.scene(mood, self.width, height, height * 0.52, (height / 215.0).min(width / 245.0));
        let mut canvas = Canvas::new(self.width, band as usize + scene.height, WHITE);
        canvas.paste(&scene, 0, band as usize);
        caption.print(&mut canvas, (width / 2.0, width * 0.055));
        canvas
    }

    fn two_panels(mut self, (worse, better): (&str, &str)) -> Canvas {
        let width = self.width as f32;
        let height = (width * pick(&mut self.rng, &[0.45, 0.5, 0.6])).round();
        let moods =
            [pick(&mut self.rng, &[Mood::Grumpy, Mood::Tired]), pick(&mut self.rng, &[Mood::Happy, Mood::Cool])];
        let mut canvas = Canvas::new(self.width, height as usize * 2, WHITE);
        for (top, mood, text) in [(0.0, moods[0], worse), (height, moods[1], better)] {
            canvas.paste(&self.scene(mood, self.width / 2, height, height * 0.53, width / 470.0), 0, top as usize);
            let caption = Caption::fit(text, width * 0.41, width * 0.048);
            caption.print(&mut canvas, (width * 0.75, top + (height - caption.height()) / 2.0));
        }
        canvas.pen((0.0, height), width).stroke("M0,0 L1,0", 0.006, INK);
        canvas
    }

    /// The character before a backdrop, `middle` pixels from the top.
    fn scene(&mut self, mood: Mood, width: usize, height: f32, middle: f32, scale: f32) -> Canvas {
        let nocturnal = self.character.nocturnal;
        let skies: &[Colour] = if nocturnal { &NIGHT } else { &DAY };
        let offers = [(); 3].map(|()| pick(&mut self.rng, skies));
        let sky = offers.into_iter().max_by_key(|&sky| contrast(sky, self.coat)).unwrap_or(WHITE);
        let mut canvas = Canvas::new(width, height as usize, sky);
        let pen = &mut canvas.pen((width as f32 / 2.0, middle), scale);
        let backdrop = if nocturnal { stars } else { pick(&mut self.rng, &[rays, dots, halo, clouds]) };
        backdrop(pen, &mut self.rng, sky);
        (self.character.draw)(pen, mood, self.coat);
        canvas
    }
}

fn contrast(a: Colour, b: Colour) -> u32 {
    a.to_be_bytes().into_iter().zip(b.to_be_bytes()).map(|(a, b)| u32::from(a.abs_diff(b))).sum()
}

fn rays(pen: &mut Pen, rng: &mut Rng, sky: Colour) {
    let count = rng.u8(6..14);
    let turn = rng.f32();
    for ray in 0..count {
        let edge = |side: f32| ((f32::from(ray) + turn + side) / f32::from(count) * TAU).sin_cos();
        let [a, b] = [edge(0.0), edge(0.5)].map(|(x, y)| (x * 400.0, y * 400.0));
        pen.polygon([(0.0, 0.0), a, b], mix(sky, WHITE, 0.25));
    }
}

fn dots(pen: &mut Pen, rng: &mut Rng, sky: Colour) {
    let radius = 5.0 + rng.f32() * 7.0;
    for (column, row) in (-5..=5_i8).flat_map(|column| (-5..=5_i8).map(move |row| (column, row))) {
        let x = f32::from(column * 2 + row % 2) * 22.0;
        pen.disc((x, f32::from(row) * 38.0), radius, mix(sky, WHITE, 0.3));
    }
}

fn halo(pen: &mut Pen, _: &mut Rng, sky: Colour) {
    for (radius, glow) in [(175.0, 0.12), (140.0, 0.25), (108.0, 0.4)] {
        pen.disc((0.0, 0.0), radius, mix(sky, WHITE, glow));
    }
}

fn clouds(pen: &mut Pen, rng: &mut Rng, sky: Colour) {
    for (x, y) in [(-112.0, -70.0), (108.0, -44.0), (-150.0, 10.0), (60.0, -135.0)] {
        let mut cloud = pen.at(x + rng.f32() * 20.0, y + rng.f32() * 20.0, 0.7 + rng.f32() * 0.5);
        cloud.stroke("M-26,0 L26,0 M-8,-10 L-6,-10 M8,-7 L10,-7", 19.0, mix(sky, WHITE, 0.6));
    }
    pen.oval((-110.0, 190.0), (220.0, 130.0), mix(sky, INK, 0.08));
    pen.oval((130.0, 210.0), (240.0, 135.0), mix(sky, INK, 0.16));
}

fn stars(pen: &mut Pen, rng: &mut Rng, sky: Colour) {
    pen.disc((0.0, 0.0), 135.0, mix(sky, WHITE, 0.05));
    pen.disc((0.0, 0.0), 105.0, mix(sky, WHITE, 0.1));
    for _ in 0..70 {
        let mut star = pen.at(rng.f32() * 400.0 - 200.0, rng.f32() * 400.0 - 200.0, 0.25 + rng.f32().powi(3));
        star.fill("M0,-7 Q1,-1 7,0 Q1,1 0,7 Q-1,1 -7,0 Q-1,-1 0,-7", 0xFFF0C2);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_joke_is_drawn_before_one_returns() {
        let jokes = ONE_LINERS.len() + REACTIONS.len() + CHOICES.len();
        let memes: Vec<Meme> = (0..jokes as u64).map(Meme::new).collect();
        assert_eq!(memes.iter().map(|meme| meme.caption).collect::<HashSet<_>>().len(), jokes);
        assert_eq!(memes.iter().map(|meme| meme.jpeg(96, 50)).collect::<HashSet<_>>().len(), jokes);
    }
}
