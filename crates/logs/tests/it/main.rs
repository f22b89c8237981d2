//! Tests of the public interface.

mod binary_files;
mod episodes;
mod text_files;
