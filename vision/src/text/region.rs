//! The tilted rectangle that a line of text fills.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use image::RgbImage;
use imageproc::{
    geometric_transformations::{Border, Interpolation, warp_into_with},
    geometry::min_area_rect,
    point::Point,
};

#[derive(Clone, Copy, Debug)]
pub(super) struct Region {
    pub centre: (f32, f32),
    pub width: f32,
    pub height: f32,
    /// Clockwise, in radians, and at most an eighth of a turn either way.
    pub tilt: f32,
}

impl Region {
    /// The smallest one that holds these pixels.
    pub(super) fn around(pixels: &[Point<i32>]) -> Self {
        // The corners come rounded, which would tilt a small rectangle.
        let enlarged: Vec<_> = pixels.iter().map(|pixel| Point::new(pixel.x * 16, pixel.y * 16)).collect();
        let [first, second, ..] = min_area_rect(&enlarged);
        let angle = ((second.y - first.y) as f32).atan2((second.x - first.x) as f32);
        let tilted = Self::at_tilt(pixels, (angle + FRAC_PI_4).rem_euclid(FRAC_PI_2) - FRAC_PI_4);
        let level = Self::at_tilt(pixels, 0.0);
        // Most text is level, and the round blob of a short word fits about as well at any tilt.
        if tilted.width * tilted.height < 0.85 * level.width * level.height { tilted } else { level }
    }

    fn at_tilt(pixels: &[Point<i32>], tilt: f32) -> Self {
        let (sin, cos) = tilt.sin_cos();
        let extent = |(dx, dy): (f32, f32)| {
            let along = pixels.iter().map(|pixel| (pixel.x as f32 + 0.5) * dx + (pixel.y as f32 + 0.5) * dy);
            let (low, high) = along.fold((f32::MAX, f32::MIN), |(low, high), at| (low.min(at), high.max(at)));
            (low.midpoint(high), high - low + 1.0)
        };
        let ((across, width), (down, height)) = (extent((cos, sin)), extent((-sin, cos)));
        Self { centre: (across * cos - down * sin, across * sin + down * cos), width, height, tilt }
    }

    pub(super) fn scaled(self, factor: f32) -> Self {
        let centre = (self.centre.0 * factor, self.centre.1 * factor);
        Self { centre, width: self.width * factor, height: self.height * factor, ..self }
    }

    /// The point at these shares of the width and the height.
    pub(super) fn point(&self, across: f32, down: f32) -> (f32, f32) {
        let (sin, cos) = self.tilt.sin_cos();
        let (x, y) = ((across - 0.5) * self.width, (down - 0.5) * self.height);
        (self.centre.0 + x * cos - y * sin, self.centre.1 + x * sin + y * cos)
    }

    pub(super) fn is_vertical(&self) -> bool {
        self.height >= 1.5 * self.width
    }

    /// The long side over the short one.
    pub(super) fn elongation(&self) -> f32 {
        self.width.max(self.height) / self.width.min(self.height)
    }

    /// This part of the picture, made level.
    pub(super) fn cut_from(&self, picture: &RgbImage) -> RgbImage {
        let mut part = RgbImage::new((self.width.round() as u32).max(1), (self.height.round() as u32).max(1));
        let ((left, top), (sin, cos)) = (self.point(0.0, 0.0), self.tilt.sin_cos());
        // Starting at a whole pixel keeps level text sharp.
        let source = |x: f32, y: f32| (left.round() + x * cos - y * sin, top.round() + x * sin + y * cos);
        warp_into_with(picture, source, Interpolation::Bilinear, Border::Replicate, &mut part);
        part
    }
}
