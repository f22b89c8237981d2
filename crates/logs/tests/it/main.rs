//! Tests of the public interface.

mod binary_files;
mod episodes;
mod misfits;
mod recordings;
mod requests;
mod support;
mod text_files;
