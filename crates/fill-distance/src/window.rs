//! Which rows of a log say something about f, and which about g.

use numerics::check;

use crate::error::Error;
use crate::metric::Metric;
use crate::tree::KdTree;

/// The inputs for which a row counts towards one function of the model f(x) + Σⱼ gⱼ(x) uⱼ.
///
/// Small inputs isolate f, and a large uⱼ reveals gⱼ. Every input has an upper limit ūⱼ, because
/// the other functions' terms act as noise. A limit may be infinite, but then the
/// [`VarianceBound`](crate::VarianceBound) is only the prior's variance.
#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    /// For gⱼ, j and the lower limit on |uⱼ|.
    pub(crate) floor: Option<(usize, f64)>,
    pub(crate) upper: Vec<f64>,
}

impl Window {
    /// The window for f: |uⱼ| ≤ `upper[j]` for every input.
    pub fn for_f(upper: &[f64]) -> Result<Self, Error> {
        check::require(!upper.is_empty(), "the number of inputs", 0.0, "at least 1")?;
        for &limit in upper {
            check::require(limit >= 0.0, "an upper limit on |u|", limit, "at least 0")?;
        }
        Ok(Self { floor: None, upper: upper.to_vec() })
    }

    /// The window for the gain of one `input`: as for f, and its magnitude is at least `lower`.
    pub fn for_g(input: usize, lower: f64, upper: &[f64]) -> Result<Self, Error> {
        let window = Self::for_f(upper)?;
        check::index("input", input, upper.len())?;
        let usable = (0.0..=upper[input].min(1e50)).contains(&lower);
        check::require(usable, "the lower limit on |u|", lower, "between 0 and the upper limit")?;
        Ok(Self { floor: Some((input, lower)), ..window })
    }

    /// Whether a row with these `inputs` counts. The limits themselves are inside.
    pub fn admits(&self, inputs: &[f64]) -> bool {
        inputs.len() == self.upper.len()
            && inputs.iter().zip(&self.upper).all(|(input, &limit)| input.abs() <= limit)
            && self.floor.is_none_or(|(input, lower)| inputs[input].abs() >= lower)
    }
}

/// The states of the rows that a [`Window`] admits, ready for fill-distance queries.
#[derive(Clone, Debug)]
pub struct Coverage {
    window: Window,
    tree: KdTree,
    rows: Vec<usize>,
    rows_seen: usize,
}

impl Coverage {
    /// Takes a log as row-major `states` and `inputs`.
    pub fn new(
        states: &[f64],
        inputs: &[f64],
        metric: Metric,
        window: Window,
    ) -> Result<Self, Error> {
        let (dimension, width) = (metric.dimension(), window.upper.len());
        let rows_seen = check::table("the states", states, dimension)?;
        check::count("rows of inputs", rows_seen, check::table("the inputs", inputs, width)?)?;
        let rows: Vec<_> =
            (0..rows_seen).filter(|row| window.admits(&inputs[row * width..][..width])).collect();
        let kept: Vec<_> =
            rows.iter().flat_map(|row| &states[row * dimension..][..dimension]).copied().collect();
        Ok(Self { window, tree: KdTree::new(&kept, metric)?, rows, rows_seen })
    }

    /// Appends a row to the log, and says whether it counts. A refused row changes nothing.
    pub fn insert(&mut self, state: &[f64], inputs: &[f64]) -> Result<bool, Error> {
        self.tree.metric().check_point("the new state", state)?;
        check::count("inputs", self.window.upper.len(), inputs.len())?;
        check::table("the new inputs", inputs, inputs.len())?;
        let counts = self.window.admits(inputs);
        if counts {
            self.tree.insert(state)?;
            self.rows.push(self.rows_seen);
        }
        self.rows_seen += 1;
        Ok(counts)
    }

    /// The admitted states, whose fill distance is φ of Definition 1.
    pub fn tree(&self) -> &KdTree {
        &self.tree
    }

    /// The row of the log for each row of the [`tree`](Self::tree).
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// The window that rows are held to.
    pub fn window(&self) -> &Window {
        &self.window
    }
}
