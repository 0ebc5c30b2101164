//! Decodes the frames that were taken out of a still AVIF.

use super::{
    Ffmpeg, Video,
    frames::{Frame, Scale, parse_ppm},
    upright_filter,
};
use crate::{
    MediaError, Result,
    avif::{Coded, Grid, Still},
    geometry::Orientation,
    process::Limits,
    raster::on_white,
};

impl Ffmpeg {
    /// Upright, and on white.
    pub(crate) async fn still(&self, file: &Video<'_>, still: &Still, scale: Scale) -> Result<Frame> {
        let (size, mut rgb) = self.layer(file, &still.colours, still.orientation, scale).await?;
        if let Some(alpha) = &still.alpha {
            let (_, alpha) = self.layer(file, alpha, still.orientation, scale).await?;
            for (pixel, alpha) in rgb.as_chunks_mut().0.iter_mut().zip(alpha.into_iter().step_by(3)) {
                let [red, green, blue] = *pixel;
                *pixel = on_white([red, green, blue, alpha]);
            }
        }
        Ok((size, rgb))
    }

    async fn layer(&self, file: &Video<'_>, coded: &Coded, orientation: Orientation, scale: Scale) -> Result<Frame> {
        let tiles = match coded.grid {
            Some(Grid { columns, rows, size }) => {
                format!("tile={columns}x{rows},crop={}:{}:0:0", size.width, size.height)
            }
            None => "null".into(),
        };
        let filter = [tiles, upright_filter(orientation), scale.filter()].join(",");
        let mut command = self.decoding(file);
        command.args(["-protocol_whitelist", "pipe", "-f", "obu", "-i", "pipe:0"]);
        command.args(["-frames:v", "1", "-vf", &filter, "-c:v", "ppm", "-f", "image2pipe", "pipe:1"]);
        let limits = Limits { input: &coded.stream, ..self.limits(file, scale.ppm_bytes()) };
        parse_ppm(self.run(command, limits).await?).ok_or_else(|| MediaError::corrupt("ffmpeg found no frame in it"))
    }
}
