#![doc = include_str!("../README.md")]

mod axis;
mod canvas;
mod colour;
mod contour;
mod figure;
mod grid;
mod heat_map;
mod layer;
mod legend;
mod marks;
mod numbers;
mod panel;
mod plan;
#[cfg(feature = "png")]
mod raster;
mod text;
mod thinning;
mod ticks;

pub use colour::Colour;
pub use figure::Figure;
pub use grid::Grid;
pub use heat_map::HeatMap;
pub use layer::Layer;
pub use numbers::{PanelNumbers, Series};
pub use panel::Panel;
#[cfg(feature = "png")]
pub use raster::PngError;
pub use text::subscript;
