//! What the plant should follow.

use std::path::Path;
use std::sync::Arc;

use flc_controller::Spline;
use formulas::TimeFormula;
use logs::Table;
use numerics::Signal;

use crate::data::time_column;
use crate::error::require_count;
use crate::{Error, Fit};

const FILE: &str = "reference_file";

/// The desired position of each chain.
#[derive(Clone, Debug, PartialEq)]
pub enum Reference {
    /// A formula in `t` for each chain.
    Formulas(Vec<String>),
    /// A [`Spline`] along the points of each chain. The task starts at the first time.
    Points {
        /// Rising times, in seconds.
        times: Vec<f64>,
        /// For each chain, its position at each time.
        positions: Vec<Vec<f64>>,
    },
}

impl Reference {
    /// Reads a table of times and positions for the chains of `fit`.
    ///
    /// The times are the column called `time` or `t`, or else the first. The positions are the
    /// columns with the model's names for them, or else all those that follow the times.
    pub fn read(path: impl AsRef<Path>, fit: &Fit) -> Result<Self, Error> {
        let table = Table::read(path)?;
        let time = time_column(&table).or(table.names().next()).unwrap_or("time");
        let stamps = table.column(time)?;
        let is_time =
            |name: &&str| table.column(name).is_ok_and(|other| std::ptr::eq(other, stamps));
        let own: Vec<&str> =
            fit.names().states.iter().step_by(fit.order()).map(String::as_str).collect();
        let named =
            |name: &&str| name.parse::<usize>().is_err() && table.has(name) && !is_time(name);
        let following: Vec<&str> =
            table.names().skip_while(|name| !is_time(name)).skip(1).collect();
        let columns = if own.iter().all(named) { &own } else { &following };
        if columns.len() != own.len() {
            let problem = format!(
                "{} has {} columns after its times, `{time}`. Keep one for each position, or call \
                 them `{}`",
                table.path().display(),
                columns.len(),
                own.join("`, `")
            );
            return Err(Error::setting(FILE, problem));
        }
        let positions = columns.iter().map(|name| table.column(name).map(<[f64]>::to_vec));
        Ok(Self::Points {
            times: table.seconds(time)?,
            positions: positions.collect::<Result<_, _>>()?,
        })
    }

    /// The time from the first point to the last. Formulas have no end.
    pub(crate) fn span(&self) -> Option<f64> {
        let Self::Points { times, .. } = self else { return None };
        Some(times.last()? - times.first()?)
    }

    pub(crate) fn signals(
        &self,
        chains: usize,
        order: usize,
    ) -> Result<Vec<Arc<dyn Signal>>, Error> {
        match self {
            Self::Formulas(texts) => {
                require_count("reference", texts.len(), chains, "chain")?;
                shared("reference", texts.iter().map(|text| TimeFormula::parse(text)))
            }
            Self::Points { times, positions } => {
                require_count(FILE, positions.len(), chains, "chain")?;
                let elapsed: Vec<f64> = times.iter().map(|time| time - times[0]).collect();
                shared(FILE, positions.iter().map(|column| Spline::new(&elapsed, column, order)))
            }
        }
    }
}

fn shared<S: Signal + 'static>(
    setting: &'static str,
    signals: impl Iterator<Item = Result<S, impl ToString>>,
) -> Result<Vec<Arc<dyn Signal>>, Error> {
    let share = |signal: Result<S, _>| match signal {
        Ok(signal) => Ok(Arc::new(signal) as Arc<dyn Signal>),
        Err(cause) => Err(Error::setting(setting, cause)),
    };
    signals.map(share).collect()
}
