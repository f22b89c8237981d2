//! Made-up inputs of a given size, in memory and as the command's files.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::data::uniform;
use crate::python::Argument;

#[derive(Clone, Copy)]
pub struct Size {
    /// The rows of the table and of the transitions. The raw log has five times as many.
    pub rows: usize,
    /// The points that are predicted, scored or measured from.
    pub points: usize,
    /// The task's length in seconds.
    pub duration: f64,
    /// The states of the finite system, which has [`ACTIONS`] actions.
    pub states: usize,
}

pub const ACTIONS: usize = 100;

/// Each matrix is row-major.
pub struct Inputs {
    pub size: Size,
    /// `x1,x2,u,y` of ẍ = −9 sin x − ẋ + 4u.
    pub table: Vec<f64>,
    /// `q,u` of the same plant, at 100 Hz.
    pub log: Vec<f64>,
    /// `x1,u1,next` of s′ = 0.8 s + 0.2 a.
    pub steps: Vec<f64>,
    pub points: Vec<f64>,
    pub energy: Vec<f64>,
    pub successor: Vec<f64>,
}

impl Inputs {
    pub fn new(size: Size) -> Self {
        let row =
            |&[x, v, u, noise]: &[f64; 4]| [x, v, u, -9.0 * x.sin() - v + 4.0 * u + 0.05 * noise];
        let sample = |(index, noise): (usize, f64)| {
            let t = 0.01 * index as f64;
            let [mut q, mut force] = [0.0; 2];
            for (size, rate) in [(0.6, 0.7), (0.3, 1.9), (0.1, 4.3), (0.03, 9.1), (0.01, 14.9)] {
                let (sin, cos) = f64::sin_cos(rate * t);
                q += size * sin;
                force += size * rate * (cos - rate * sin);
            }
            [q + noise, (force + 9.0 * f64::sin(q)) / 4.0]
        };
        let step = |&[s, a]: &[f64; 2]| [s, a, 0.8 * s + 0.2 * a];
        let next = |share: f64| (0.5 * (share + 1.0) * size.states as f64).floor() - 1.0;
        Self {
            size,
            table: uniform(4 * size.rows, 1.5, 1).as_chunks().0.iter().flat_map(row).collect(),
            log: uniform(5 * size.rows, 1e-4, 2).into_iter().enumerate().flat_map(sample).collect(),
            steps: uniform(2 * size.rows, 1.0, 3).as_chunks().0.iter().flat_map(step).collect(),
            points: uniform(2 * size.points, 1.0, 4),
            energy: uniform(ACTIONS * size.states, 1.0, 5),
            successor: uniform(ACTIONS * size.states, 1.0, 6).into_iter().map(next).collect(),
        }
    }

    pub fn arguments(&self) -> [(&str, Argument<'_>); 7] {
        [
            ("table", Argument::matrix(&self.table, 4)),
            ("log", Argument::matrix(&self.log, 2)),
            ("steps", Argument::matrix(&self.steps, 3)),
            ("points", Argument::matrix(&self.points, 2)),
            ("energy", Argument::matrix(&self.energy, ACTIONS)),
            ("successor", Argument::matrix(&self.successor, ACTIONS)),
            ("duration", Argument::Value(self.size.duration.into())),
        ]
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        for (name, header, values) in [
            ("table.csv", "x1,x2,u,y", &self.table),
            ("log.csv", "q,u", &self.log),
            ("steps.csv", "x1,u1,next", &self.steps),
            ("points.csv", "x1,x2", &self.points),
            ("pairs.csv", "x1,u1", &self.points),
        ] {
            let (mut text, width) = (header.to_owned(), header.split(',').count());
            for (index, value) in values.iter().enumerate() {
                write!(text, "{}{value}", if index % width == 0 { '\n' } else { ',' })?;
            }
            fs::write(folder.join(name), text + "\n")?;
        }
        Ok(())
    }
}

/// The columns `first..first + count` of a matrix.
pub fn columns(values: &[f64], width: usize, first: usize, count: usize) -> Vec<f64> {
    values.chunks(width).flat_map(|row| &row[first..first + count]).copied().collect()
}
