//! Whether a later log still agrees with a model.
//!
//! The log's residuals are compared with the model's own held-out ones, which are what certificates
//! take the disturbance to be. They may be too large ([`size`]), or follow the motion ([`trend`]).

pub(crate) mod agreement;
mod arm;
mod judge;
mod residuals;
mod size;
mod trend;
