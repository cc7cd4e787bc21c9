//! Measures pictures.

use std::io::Cursor;

use image::imageops::FilterType;
use image::{DynamicImage, GrayImage, ImageDecoder, ImageFormat, ImageReader, Luma, RgbImage};

/// Pictures are compared at this size, which also evens out noise.
const SIDE: u32 = 128;

#[derive(Debug, thiserror::Error)]
pub(super) enum PictureError {
    #[error("this is no PNG, JPEG or WebP picture: {0}")]
    Unreadable(image::ImageError),
    #[error(transparent)]
    Unwritable(image::ImageError),
}

impl planwright_tools::call::Failure for PictureError {}

/// Upright, as ComfyUI loads it. A picture that would take more than 512 MiB is refused.
pub(super) fn decode(bytes: &[u8]) -> Result<DynamicImage, PictureError> {
    let upright = || {
        let mut picture = image::load_from_memory(bytes)?;
        picture.apply_orientation(
            ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder()?.orientation()?,
        );
        Ok(picture)
    };
    upright().map_err(PictureError::Unreadable)
}

pub(super) fn encode(picture: &DynamicImage, format: ImageFormat) -> Result<Vec<u8>, PictureError> {
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, format).map_err(PictureError::Unwritable).map(|()| bytes.into_inner())
}

/// White where the mask is white. One that is transparent only in places masks those, unless the rest of it is all white.
fn mask_of(picture: &DynamicImage) -> GrayImage {
    let grey = picture.to_luma_alpha8();
    let cuts_out =
        grey.pixels().any(|pixel| pixel[1] < 128) && grey.pixels().any(|pixel| pixel[1] >= 128 && pixel[0] < 200);
    GrayImage::from_fn(grey.width(), grey.height(), |x, y| {
        let [light, alpha] = grey.get_pixel(x, y).0;
        Luma([if cuts_out { 255 - alpha } else { light.min(alpha) }])
    })
}

pub(super) fn mask_as_png(bytes: &[u8]) -> Result<Vec<u8>, PictureError> {
    encode(&mask_of(&decode(bytes)?).into(), ImageFormat::Png)
}

pub(super) struct Sample(RgbImage);

/// Which of a sample's pixels count.
pub(super) struct Region(Vec<bool>);

impl Region {
    pub fn everywhere() -> Self {
        Self(vec![true; (SIDE * SIDE) as usize])
    }

    /// What is wholly inside the mask, and what is wholly outside it.
    pub fn parts_of(mask: &DynamicImage) -> [Self; 2] {
        let small = image::imageops::resize(&mask_of(mask), SIDE, SIDE, FilterType::Triangle);
        [small.pixels().map(|pixel| pixel[0] > 200).collect(), small.pixels().map(|pixel| pixel[0] < 5).collect()]
            .map(Self)
    }
}

impl Sample {
    pub fn of(picture: &DynamicImage) -> Self {
        Self(picture.resize_exact(SIDE, SIDE, FilterType::Triangle).to_rgb8())
    }

    fn within<'a>(&'a self, region: &'a Region) -> impl Iterator<Item = [f64; 3]> + Clone {
        self.0
            .pixels()
            .zip(&region.0)
            .filter(|(_, counts)| **counts)
            .map(|(pixel, _)| pixel.0.map(|level| f64::from(level) / 255.0))
    }

    pub fn is_blank(&self) -> bool {
        let first = self.0.get_pixel(0, 0).0;
        self.0.pixels().all(|pixel| pixel.0.iter().zip(first).all(|(level, first)| level.abs_diff(first) <= 4))
    }

    /// The mean difference, from 0 to 1. `None` for an empty region.
    pub fn change(&self, other: &Self, region: &Region) -> Option<f64> {
        mean(
            self.within(region)
                .zip(other.within(region))
                .map(|(own, other)| (0..3).map(|at| (own[at] - other[at]).abs()).sum::<f64>() / 3.0),
        )
    }

    /// How alike the two are in light and shade, whatever their colours: 1 for the same.
    pub fn likeness(&self, other: &Self, region: &Region) -> Option<f64> {
        let light = |pixel: [f64; 3]| pixel.iter().sum::<f64>() / 3.0;
        let (own, other) = (self.within(region).map(light), other.within(region).map(light));
        let (own_mean, other_mean) = (mean(own.clone())?, mean(other.clone())?);
        let pairs = own.zip(other).map(|(own, other)| (own - own_mean, other - other_mean));
        // The constant of SSIM, which keeps flat regions from dividing by nothing.
        const STEADY: f64 = 0.0009;
        Some(
            (2.0 * mean(pairs.clone().map(|(own, other)| own * other))? + STEADY)
                / (mean(pairs.map(|(own, other)| own * own + other * other))? + STEADY),
        )
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}
