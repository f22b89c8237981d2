//! The native half of the Python package. The half in `python/rhogap` checks and shapes arrays,
//! names the arguments and documents them.

mod call;
mod check;
mod control;
mod distances;
mod functions;
mod grid;
mod jobs;
mod learned;
mod model;
mod online;
mod page;
mod planner;
mod prediction;
mod regressor;
mod settings;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::call::{RefusedError, Stop, after_fork};
    #[pymodule_export]
    use crate::check::check;
    #[pymodule_export]
    use crate::control::Controller;
    #[pymodule_export]
    use crate::distances::{fill_distances, fill_distances_on_grid};
    #[pymodule_export]
    use crate::functions::{Band, draw_functions, responses};
    #[pymodule_export]
    use crate::grid::{GridLdm, cell_centres, fit_mixture, mixture_energies, solve_graph};
    #[pymodule_export]
    use crate::jobs::{advise, arm_gaps, certify, export, gaps, select, simulate};
    #[pymodule_export]
    use crate::learned::LearnedLdm;
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::online::OnlineController;
    #[pymodule_export]
    use crate::page::Page;
    #[pymodule_export]
    use crate::planner::{Ensemble, Planner};
    #[pymodule_export]
    use crate::regressor::Regressor;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn command(py: Python, arguments: Vec<OsString>) -> crate::call::Outcome<u8> {
        crate::call::released(py, || Ok(rhogap::cli::run(arguments)))
    }
}
