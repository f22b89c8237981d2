//! Figures as PNG.

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::fontdb::Database;
use resvg::usvg::{FontdbResolver, Options, Resolvers, Tree};

use crate::figure::Figure;

/// Pixels of the image to each pixel of the SVG: about 300 dpi across a page.
const SCALE: f32 = 2.5;
const MAX_PIXELS: f32 = 2.5e8;

/// Why a figure has no PNG.
#[derive(Debug, thiserror::Error)]
pub enum PngError {
    /// The image would take over a gigabyte of memory.
    #[error("a PNG of {width} by {height} pixels is too large; use fewer or smaller panels")]
    TooLarge {
        /// The width in pixels.
        width: u32,
        /// The height in pixels.
        height: u32,
    },
    /// The renderer refused the SVG, or the encoder the image.
    #[error("the figure could not be rendered")]
    Renderer(#[source] Box<dyn std::error::Error + Send + Sync>),
}

impl Figure {
    /// The bytes of a PNG, 2.5 times the SVG's size. The font is built in, so none need be installed.
    pub fn to_png(&self) -> Result<Vec<u8>, PngError> {
        let font = FontdbResolver::new(|| {
            let mut fonts = Database::new();
            fonts.load_font_data(dejavu::sans::regular().to_vec());
            fonts
        });
        let resolvers = Resolvers { font: &font, ..Resolvers::default() };
        let tree = Tree::from_str(&self.to_svg(), &Options::default(), &resolvers)
            .map_err(|error| PngError::Renderer(error.into()))?;
        let [width, height] = [tree.size().width(), tree.size().height()].map(|side| side * SCALE);
        let mut image = (width * height <= MAX_PIXELS)
            .then(|| Pixmap::new(width as u32, height as u32))
            .flatten()
            .ok_or(PngError::TooLarge { width: width as u32, height: height as u32 })?;
        resvg::render(&tree, Transform::from_scale(SCALE, SCALE), &mut image.as_mut());
        image.encode_png().map_err(|error| PngError::Renderer(error.into()))
    }
}
