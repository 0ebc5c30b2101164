//! Finds the lines. The network marks the middle strip of each, as a probability for every pixel.

use image::{GrayImage, Rgb, RgbImage, imageops};
use imageproc::contours::{BorderType, find_contours_with_threshold};

use super::region::Region;
use crate::{Result, pixels, runtime::Network};

/// The network sees an upright picture at this width, and a wide one with as many pixels as a square of it.
const SIDE: f32 = 640.0;
const MAX_ENLARGEMENT: f32 = 1.5;
/// Bound the time and memory for pictures of absurd shapes.
const MAX_HEIGHT: f32 = 24_000.0;
const MAX_WIDTH: f32 = 3200.0;
/// The network takes only multiples of this.
const STEP: u32 = 32;
const TILE: u32 = 1280;
/// The rows at a tile's cut edges, which it sees but leaves to its neighbour.
const MARGIN: u32 = 96;

const MIN_PIXEL_PROBABILITY: f32 = 0.3;
const MIN_LINE_PROBABILITY: f32 = 0.5;
const MIN_THICKNESS: f32 = 3.0;

pub(super) struct Detector(pub Network);

impl Detector {
    /// From the top down.
    pub(super) fn find(&mut self, picture: &RgbImage) -> Result<Vec<Region>> {
        if picture.is_empty() {
            return Ok(Vec::new());
        }
        let (width, height) = (picture.width() as f32, picture.height() as f32);
        let scale = SIDE / (width * height.min(width)).sqrt();
        let scale = scale.min(MAX_ENLARGEMENT).min(MAX_HEIGHT / height).min(MAX_WIDTH / width);
        let [width, height] = [width, height].map(|side| ((side * scale).round() as u32).max(1));
        let map = self.probabilities(&pixels::resize(picture, 0..picture.height(), width, height)?)?;

        let outlines = find_contours_with_threshold(&map, (MIN_PIXEL_PROBABILITY * 255.0) as u8);
        let outlines = outlines.iter().filter(|outline| outline.border_type == BorderType::Outer);
        Ok(outlines
            .map(|outline| Region::around(&outline.points))
            .filter(|strip| strip.width.min(strip.height) >= MIN_THICKNESS)
            .filter(|strip| mean_inside(&map, strip) >= MIN_LINE_PROBABILITY)
            .map(|strip| whole_line(strip).scaled(1.0 / scale))
            .collect())
    }

    /// The tiles' results are joined before any line is looked for, so a seam can neither cut nor double one.
    fn probabilities(&mut self, picture: &RgbImage) -> Result<GrayImage> {
        let [width, height] = [picture.width(), picture.height()].map(|side| side.next_multiple_of(STEP));
        let (mut map, row) = (GrayImage::new(width, height), width as usize);
        let mut done = 0;
        while done < height {
            let top = done.saturating_sub(MARGIN);
            let bottom = height.min(top + TILE);
            let end = if bottom == height { height } else { bottom - MARGIN };
            let mut tile = RgbImage::from_pixel(width, bottom - top, Rgb([127; 3]));
            imageops::replace(&mut tile, picture, 0, -i64::from(top));
            let target = &mut (*map)[done as usize * row..end as usize * row];
            self.0.run(&[1, 3, tile.height() as usize, row], &pixels::planes(&tile, pixels::BGR), |values| {
                for (pixel, probability) in target.iter_mut().zip(&values[(done - top) as usize * row..]) {
                    *pixel = (probability * 255.0) as u8;
                }
            })?;
            done = end;
        }
        // The contour finder takes a shape that touches the left edge for a hole.
        map.iter_mut().step_by(row).for_each(|pixel| *pixel = 0);
        Ok(map)
    }
}

fn mean_inside(map: &GrayImage, region: &Region) -> f32 {
    let (columns, rows) = (32_u8, 8_u8);
    let share = |index: u8, count: u8| (f32::from(index) + 0.5) / f32::from(count);
    let grid = (0..columns).flat_map(|column| (0..rows).map(move |row| (share(column, columns), share(row, rows))));
    let points = grid.map(|(across, down)| region.point(across, down));
    let values = points.filter_map(|(x, y)| map.get_pixel_checked(x as u32, y as u32));
    values.map(|value| f32::from(value[0]) / 255.0).sum::<f32>() / (f32::from(columns) * f32::from(rows))
}

/// Undoes the shrinking with which the network was trained.
fn whole_line(strip: Region) -> Region {
    let growth = 1.6 * strip.width * strip.height / (strip.width + strip.height);
    Region { width: strip.width + growth, height: strip.height + growth, ..strip }
}
