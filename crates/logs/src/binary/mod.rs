//! The binary formats. Each lists its arrays, and decodes only those that were asked for.

mod arrays;
mod hdf5;
mod mat;
mod mat4;
mod minari;
mod npy_header;
mod numpy;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "parquet")]
mod parquet_pages;
mod scalar;
mod stored;

pub(crate) use arrays::Arrays;
pub(crate) use hdf5::read_mat73;
pub(crate) use mat::read_mat5;
pub(crate) use mat4::{is_mat4, read_mat4};
pub(crate) use minari::{file_in, read_hdf5};
pub(crate) use numpy::{read_npy, read_npz};
#[cfg(feature = "parquet")]
pub(crate) use parquet::read_parquet;
pub(crate) use stored::Stored;

#[cfg(not(feature = "parquet"))]
pub(crate) fn read_parquet(_: Stored, _: &mut Arrays) -> Result<(), crate::failure::Failure> {
    Err(crate::failure::Failure::Unsupported("a Parquet file, and this build has no reader for it"))
}
