//! Named columns of numbers, from any supported file.

mod lookup;
mod places;
mod store;
mod values;

pub(crate) use lookup::Resolved;
pub use places::Places;
pub use store::Table;
