//! From a model and a task to a certificate, or to a refusal with its cause.

pub(crate) mod assumption;
mod banding;
pub(crate) mod certify;
pub(crate) mod coded;
mod diagnosis;
mod failure;
pub(crate) mod outcome;
mod prover;
pub(crate) mod refusal;
mod remedies;
mod search;
pub(crate) mod support;
pub(crate) mod tuning;
mod watch;
mod wording;
