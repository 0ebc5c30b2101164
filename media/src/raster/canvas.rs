//! The surface on which an animation's frames are drawn over each other.

use crate::geometry::Size;

/// Where a frame lies. It may overhang the canvas.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub(super) left: usize,
    pub(super) top: usize,
    pub(super) width: usize,
    pub(super) height: usize,
}

/// It needs no alpha: drawing each frame on white gives the same as putting the finished picture on white.
#[derive(Clone)]
pub(super) struct Canvas {
    pub(super) rgb: Vec<u8>,
    stride: usize,
}

impl Canvas {
    pub(super) fn white(size: Size) -> Self {
        Self { rgb: vec![255; 3 * size.pixels() as usize], stride: 3 * size.width as usize }
    }

    pub(super) fn clear(&mut self, area: Area) {
        (0..area.height).for_each(|y| self.row(area, y).fill(255));
    }

    /// Draws RGBA over row `y` of the area.
    pub(super) fn draw(&mut self, area: Area, y: usize, pixels: impl Iterator<Item = [u8; 4]>) {
        self.row(area, y).as_chunks_mut().0.iter_mut().zip(pixels).for_each(|(below, above)| over(above, below));
    }

    fn row(&mut self, area: Area, y: usize) -> &mut [u8] {
        let line = self.rgb.chunks_exact_mut(self.stride).nth(area.top + y).unwrap_or_default();
        let [start, end] = [area.left, area.left + area.width].map(|x| line.len().min(3 * x));
        &mut line[start..end]
    }
}

fn over([red, green, blue, alpha]: [u8; 4], below: &mut [u8; 3]) {
    match u16::from(alpha) {
        0 => {}
        255 => *below = [red, green, blue],
        alpha => {
            for (below, above) in below.iter_mut().zip([red, green, blue]) {
                *below = ((u16::from(above) * alpha + u16::from(*below) * (255 - alpha)) / 255) as u8;
            }
        }
    }
}
