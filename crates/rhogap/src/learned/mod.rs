//! Learning a Lyapunov density model from logs, and scoring pairs with it.

mod data;
mod file;
mod fit;
mod model;

pub use data::{LdmColumns, LdmData};
pub use fit::{LdmFit, LdmSummary};
pub use model::{LdmModel, LdmScore};
