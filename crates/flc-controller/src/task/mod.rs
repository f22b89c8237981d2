//! The question that a certificate answers: as the user states it, and with its defaults filled in.

mod arm;
pub(crate) mod conditions;
pub(crate) mod limit;
pub(crate) mod path;
pub(crate) mod resolved;
pub(crate) mod settings;
pub(crate) mod tracking;
