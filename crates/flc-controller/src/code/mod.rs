//! The law as exported code runs it, and how far that is from the law itself.
//!
//! The code counts samples, so its clock is exact. What depends on time alone is a [`track`], whose
//! error is checked at every sample. The linear part is the law's own, and its [`rounding`] is a
//! further input to the linear system. The model's [`mean`] is a short [`series`] in the state, whose
//! error the march bounds on each slice and adds to d.

mod arithmetic;
pub(crate) mod arm;
mod fitting;
pub(crate) mod mean;
pub(crate) mod program;
pub(crate) mod rounding;
pub(crate) mod schedule;
pub(crate) mod series;
pub(crate) mod track;
