//! What is timed. Each suite fills the part of docs/performance.md that has its name.

mod arms;
mod certify;
mod control;
mod fill;
mod filter;
mod gp;
mod ldm;
mod learned;
mod loops;
mod million;
mod python;
mod regression;
mod sizes;

use crate::page::Outcome;
use crate::python::Python;

pub use million::{MEMORY_FLAG, print_peak_memory};

type Suite = fn(&mut Python) -> Outcome;

pub const SUITES: &[(&str, Suite)] = &[
    ("gp-paper", gp::paper),
    ("gp-pendulum", gp::pendulum),
    ("gp-sizes", sizes::run),
    ("gp-million", million::run),
    ("regression-fits", regression::fits),
    ("regression-rows", regression::many_rows),
    ("control", control::run),
    ("fill", fill::run),
    ("ldm-exact", ldm::run),
    ("ldm-learned", learned::run),
    ("ldm-filter", filter::run),
    ("certify", certify::run),
    ("loops", loops::run),
    ("arms", arms::run),
    ("python", python::run),
];
