//! Learning a Lyapunov density model from logs, and scoring pairs with it.

mod columns;
mod data;
mod file;
mod fit;
mod model;

pub use columns::LdmColumns;
pub use data::LdmData;
pub use fit::{LdmFit, LdmLevel, LdmSummary};
pub use model::{LdmModel, LdmScore};
