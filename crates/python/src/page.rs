//! Reports that are drawn only when a notebook, a file or a plot asks for them.

use std::path::PathBuf;

use numpy::PyArray1;
use pyo3::prelude::*;
use rhogap::{Error, Progress, Report};

use crate::call::{Outcome, Stop, released};

type Draw = dyn Fn(Progress) -> Result<Report, Error> + Send + Sync;

/// The kind, the label, and x, y, low, high and z.
type Series<'py> = (&'static str, String, [Bound<'py, PyArray1<f64>>; 5]);
/// The section, the title and the axes' labels, and the series.
type Panel<'py> = ([String; 4], Vec<Series<'py>>);

#[pyclass(frozen)]
pub(crate) struct Page(Box<Draw>);

impl Page {
    pub(crate) fn new(
        draw: impl Fn(Progress) -> Result<Report, Error> + Send + Sync + 'static,
    ) -> Self {
        Self(Box::new(draw))
    }

    /// Writes the page now, if there is a `path`.
    pub(crate) fn saved(self, path: Option<PathBuf>, progress: Progress) -> Result<Self, Error> {
        path.map_or(Ok(()), |path| self.0(progress)?.save(path)).map(|()| self)
    }
}

#[pymethods]
impl Page {
    /// The HTML for a notebook, and the numbers of its figures.
    fn draw<'py>(&self, py: Python<'py>, stop: &Stop) -> Outcome<(String, Vec<Panel<'py>>)> {
        let (html, panels) = released(py, || {
            let report = self.0(&stop.progress())?.embedded();
            Ok((report.to_string(), report.panels()))
        })?;
        let panels = panels.into_iter().map(|(section, panel)| {
            let series = panel.series.into_iter().map(|own| {
                let columns = [own.x, own.y, own.low, own.high, own.z];
                (own.kind, own.label, columns.map(|values| PyArray1::from_vec(py, values)))
            });
            ([section, panel.title, panel.x_label, panel.y_label], series.collect())
        });
        Ok((html, panels.collect()))
    }
}
