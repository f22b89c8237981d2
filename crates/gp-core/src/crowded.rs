//! Rows that are too many for a dense factor, under a kernel whose rank doesn't drop.
//!
//! No one posterior then serves every purpose. The *approximate* one uses every row, on a limited number
//! of centres. It predicts best, but the proven bound on its error is far too wide for a band. The
//! *provable* one is exact on some of the rows. A band from it holds as it stands, since a posterior
//! given fewer rows is still a posterior. Each gives the other on request.

use std::sync::Arc;

use crate::error::GpError;
use crate::factor::{Choice, Factor, Goal, MAX_DENSE_ROWS, Reduced, Solver};
use crate::posterior::{Conditioning, Posterior};
use crate::prior::Prior;
use crate::rows::Rows;
use crate::spread::representative_flags;

/// The most rows that are selected. A dense factor of so many takes about a second.
const SELECTED_ROWS: usize = MAX_DENSE_ROWS / 2;
/// The rows × rank² of a pass that takes about as long.
const QUICK_PASS: f64 = 3e10;
/// The least and the most that a quick pass's rank is limited to.
const QUICK_RANKS: (usize, usize) = (256, 700);

impl Posterior {
    /// Whether every row counts, but on too few centres for a useful [`error_bound`](Self::error_bound).
    ///
    /// This is the projected process of Seeger, Williams and Lawrence (2003), on up to 2,048 centres. Bands
    /// include its error bound, so they hold, but they say next to nothing. Make them from
    /// [`provable`](Self::provable).
    pub fn is_approximate(&self) -> bool {
        self.factor.centres().is_some()
    }

    /// The posterior to make a band from: this one, unless it is [approximate](Self::is_approximate).
    ///
    /// Then it is the exact one, on 4,096 selected rows if it can't hold them all. It is computed on first use.
    /// Its band lies about its own means.
    pub fn provable(&self) -> Result<&Self, GpError> {
        if !self.is_approximate() {
            return Ok(self);
        }
        self.counterpart(|| Self::selecting(self.data.clone(), MAX_DENSE_ROWS))
    }

    /// The posterior to predict with: this one, unless it holds rows that it [omitted](Self::omitted_rows).
    ///
    /// Then it is the one on all the rows, omitted ones first, which may be [approximate](Self::is_approximate).
    /// It is computed on first use, in time linear in the rows.
    pub fn on_every_row(&self) -> Result<&Self, GpError> {
        let Some(omitted) = &self.omitted else { return Ok(self) };
        self.counterpart(|| {
            let mut rows = Rows::clone(omitted);
            self.rows().iter().for_each(|(x, u, y)| rows.append(x, u, y));
            Self::for_prediction(self.prior().clone(), rows)
        })
    }

    fn counterpart(&self, make: impl FnOnce() -> Result<Self, GpError>) -> Result<&Self, GpError> {
        if let Some(known) = self.counterpart.get() {
            return Ok(known);
        }
        // Outside the cell's lock, which a thread of the pool could come back to while it waits.
        let made = Box::new(make()?);
        Ok(self.counterpart.get_or_init(|| made))
    }

    /// Makes a change that this posterior has had in its counterpart too, or else drops that.
    /// `change` is also given the place of this posterior's first row there.
    pub(crate) fn pass_on(&mut self, change: impl FnOnce(&mut Self, usize) -> Result<(), GpError>) {
        let first = self.omitted.as_ref().map(|rows| rows.len());
        let both = self.counterpart.get_mut().zip(first);
        if both.is_none_or(|(other, first)| change(other, first).is_err()) {
            self.counterpart.take();
        }
    }

    /// Exact, on selected rows if the rank doesn't drop and there are more than `dense_limit`.
    pub(crate) fn selecting(data: Conditioning, dense_limit: usize) -> Result<Self, GpError> {
        match data.factorise(Solver::Automatic, dense_limit) {
            Err(GpError::TooManyRows { rows: count, .. }) => {
                let kept = representative_flags(&data.rows, dense_limit.min(SELECTED_ROWS));
                let part = |side| data.rows.select((0..count).filter(|&row| kept[row] == side));
                let (kept, omitted) = (part(true), part(false));
                Ok(Self {
                    omitted_rows: omitted.len(),
                    omitted: Some(Arc::new(omitted)),
                    ..Self::with_solver(data.prior, kept, Solver::Automatic)?
                })
            }
            factor => Ok(Self::from_parts(factor?, data, Solver::Automatic)),
        }
    }

    /// On every row: exact where that is quick, or where centres can't stand for the rows.
    pub(crate) fn for_prediction(prior: Prior, rows: Rows) -> Result<Self, GpError> {
        let (count, data) = (rows.len(), Conditioning::new(prior, rows)?);
        let factor = if count <= SELECTED_ROWS {
            data.factorise(Solver::Automatic, MAX_DENSE_ROWS)?
        } else {
            let quick = (QUICK_PASS / count as f64).sqrt() as usize;
            let max_rank = quick.clamp(QUICK_RANKS.0, QUICK_RANKS.1);
            match Reduced::new(data.problem(), &Goal { max_rank, ..Goal::new(0.0, count) }) {
                Some(exact) => Factor::Reduced(exact),
                None => match Choice::new(data.problem()) {
                    Choice { suffices: false, .. } if count <= MAX_DENSE_ROWS => {
                        Factor::new(data.problem(), &[], MAX_DENSE_ROWS)?
                    }
                    Choice { points, .. } => data.on_centres(&points)?,
                },
            }
        };
        Ok(Self::from_parts(factor, data, Solver::Automatic))
    }
}

impl Conditioning {
    /// The approximate factor, on centres that suit these rows.
    pub(crate) fn approximate(&self) -> Result<Factor, GpError> {
        self.on_centres(&Choice::new(self.problem()).points)
    }

    pub(crate) fn on_centres(&self, points: &[impl AsRef<[f64]>]) -> Result<Factor, GpError> {
        Reduced::on_centres(self.problem(), points).map(Factor::Reduced).ok_or(GpError::Singular)
    }

    /// Exact if a factor can hold the rows. Otherwise approximate, unless a controller may rest on it.
    pub(crate) fn factorise_all(&self, solver: Solver) -> Result<Factor, GpError> {
        match self.factorise(solver, MAX_DENSE_ROWS) {
            Err(GpError::TooManyRows { .. })
                if solver == Solver::Automatic && self.rows.inputs() == 0 =>
            {
                self.approximate()
            }
            factor => factor,
        }
    }
}
