//! Tests of the public interface.

#[cfg(feature = "png")]
mod pixels;
mod svg;
