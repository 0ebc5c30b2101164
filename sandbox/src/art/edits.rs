//! What phones, apps and people do to a meme on its way.

use super::{
    canvas::{Canvas, INK, Point, WHITE},
    font::Caption,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    /// Inside an app's screen, below a clock and a name.
    Screenshot,
    /// With the bar that an app adds to a saved picture.
    AppBar,
    /// Over a blurred copy of itself.
    Story,
    /// Paler and brighter.
    Filter,
    Tilt,
    Stretch,
    /// Without this many percent of each side.
    Crop(u8),
    /// Drawn at a third of the width, and then enlarged.
    BlownUp,
    /// With more words above it, which make it another joke.
    CaptionBar,
}

impl Edit {
    /// `draw` gives the picture at a width.
    pub(super) fn apply(self, width: usize, draw: impl Fn(usize) -> Canvas) -> Canvas {
        let picture = draw(width);
        let (size, wide) = ((width, picture.height), width as f32);
        match self {
            Self::Screenshot => {
                let mut screen = framed(&picture, width * 3 / 10, width * 7 / 10);
                Caption::fit("9:41", wide, wide * 0.025).print(&mut screen, (wide * 0.07, wide * 0.02));
                Caption::fit("daily memes", wide, wide * 0.025).print(&mut screen, (wide * 0.27, wide * 0.22));
                let (mut pen, below) = (screen.pen((0.0, 0.0), wide), 0.37 + picture.height as f32 / wide);
                pen.disc((0.07, 0.23), 0.04, 0x3A86C8);
                [0.06, 0.16, 0.26].into_iter().for_each(|x| pen.disc((x, below), 0.025, INK));
                screen
            }
            Self::AppBar => {
                let mut saved = framed(&picture, 0, width / 10);
                let middle = picture.height as f32 + wide * 0.05;
                Caption::fit("Posted in memes", wide, wide * 0.012)
                    .print(&mut saved, (wide * 0.15, middle - wide * 0.01));
                saved.pen((wide, middle), wide).disc((-0.05, 0.0), 0.03, 0xFF4500);
                saved
            }
            Self::Story => {
                let mut story = mapped(&draw(12), (width * 9 / 8, width * 2), |point| point);
                story.paste(&picture, width / 16, (width * 2 - picture.height) / 2);
                story
            }
            Self::Filter => {
                let fade = |pixel: &[u8; 3]| pixel.map(|channel| 50 + channel / 2 + pixel[1] / 4);
                Canvas { pixels: picture.pixels.iter().map(fade).collect(), ..picture }
            }
            Self::Tilt => mapped(&picture, size, |(x, y)| (1.03 * x + 0.03 * y, 1.03 * y - 0.03 * x)),
            Self::Stretch => mapped(&picture, (width, size.1 * 115 / 100), |point| point),
            Self::Crop(percent) => {
                let kept = 1.0 - f32::from(percent) / 50.0;
                mapped(&picture, ((wide * kept) as usize, (size.1 as f32 * kept) as usize), |(x, y)| {
                    (x * kept, y * kept)
                })
            }
            Self::BlownUp => mapped(&draw(width / 3), size, |point| point),
            Self::CaptionBar => {
                let mut captioned = framed(&picture, width / 5, 0);
                let caption = Caption::fit("When the family chat finds this one again", wide * 0.9, wide * 0.045);
                caption.print(&mut captioned, (wide / 2.0, wide * 0.04));
                captioned
            }
        }
    }
}

fn framed(picture: &Canvas, above: usize, below: usize) -> Canvas {
    let mut canvas = Canvas::new(picture.width, above + picture.height + below, WHITE);
    canvas.paste(picture, 0, above);
    canvas
}

/// `source` says where each new pixel comes from. Points are in shares of the sides, and count from the centre.
fn mapped(picture: &Canvas, (width, height): (usize, usize), source: impl Fn(Point) -> Point) -> Canvas {
    let mut canvas = Canvas::new(width, height, WHITE);
    let share = |at: usize, side: usize| (at as f32 + 0.5) / side as f32 - 0.5;
    for (at, pixel) in canvas.pixels.iter_mut().enumerate() {
        let (x, y) = source((share(at % width, width), share(at / width, height)));
        if x.abs().max(y.abs()) <= 0.5 {
            *pixel =
                picture.between_pixels((x + 0.5) * picture.width as f32 - 0.5, (y + 0.5) * picture.height as f32 - 0.5);
        }
    }
    canvas
}
