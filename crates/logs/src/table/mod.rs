//! Named columns of numbers, from any supported file.

mod lookup;
mod store;
mod values;

pub(crate) use lookup::Resolved;
pub use store::Table;
