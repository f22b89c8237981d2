//! What is timed. Each suite fills the part of docs/performance.md that has its name.

mod certify;
mod control;
mod fill;
mod gp;
mod ldm;
mod learned;
mod million;
mod python;
mod sizes;

use anyhow::Result;

use crate::page::Section;
use crate::python::Python;

pub use million::{MEMORY_FLAG, print_peak_memory};

/// `None` if the suite can't run here. Its part of the page then stays as it is.
pub type Outcome = Result<Option<Section>>;

type Suite = fn(&mut Python) -> Outcome;

pub const SUITES: &[(&str, Suite)] = &[
    ("gp-paper", gp::paper),
    ("gp-pendulum", gp::pendulum),
    ("gp-sizes", sizes::run),
    ("gp-million", million::run),
    ("control", control::run),
    ("fill", fill::run),
    ("ldm-exact", ldm::run),
    ("ldm-learned", learned::run),
    ("certify", certify::run),
    ("python", python::run),
];
