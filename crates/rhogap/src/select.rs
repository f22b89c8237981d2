//! The rows of a log that serve a task best.

use std::fmt;

use flc_controller::{ControlError, MAX_CHOSEN_ROWS, Strategy};
use gp_core::Progress;
use serde::{Deserialize, Serialize};

use crate::advise::require_rows;
use crate::columns::numbered;
use crate::verdict::summary::VerdictSummary;
use crate::{Columns, Error, Fit, TaskSettings, Verdict};

/// A smaller model, and what it certifies.
#[derive(Clone, Debug)]
pub struct Selection {
    /// The indices of the rows kept, best first, counted from 0.
    pub rows: Vec<usize>,
    /// The model on those rows, with the whole fit's hyperparameters and held-out checks.
    pub fit: Fit,
    /// The verdict on the smaller model.
    pub verdict: Verdict,
    /// The verdict on the whole model.
    pub whole: Verdict,
    available: usize,
}

impl Fit {
    /// Keeps the `rows` rows that serve the task best, and certifies the task on them.
    pub fn select(
        &self,
        settings: &TaskSettings,
        rows: usize,
        strategy: Strategy,
        progress: Progress,
    ) -> Result<Selection, Error> {
        let first = self.posteriors().first();
        let available =
            first.ok_or(ControlError::NotForArm { job: "selecting rows" })?.rows().len();
        require_rows(rows, available.min(MAX_CHOSEN_ROWS))?;
        let model = self.model()?;
        let task = settings.task(&model)?;
        let third = |done: f64| move |share: f64| progress((done + share) / 3.0);
        let rows = flc_controller::select(&model, &task, strategy, rows, &third(0.0))?;
        let fit =
            Self { identified: self.identified.subset(&rows)?, sources: self.sources.clone() };
        let verdict = fit.certify(settings, &third(1.0))?;
        Ok(Selection { whole: self.certify(settings, &third(2.0))?, rows, fit, verdict, available })
    }
}

/// What `rhogap select --json` prints.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SelectionSummary {
    /// The verdict on the smaller model, whose keys stand at the top level.
    #[serde(flatten)]
    pub verdict: VerdictSummary,
    /// The place of each row kept among the model's rows, counted from 1.
    pub rows: Vec<usize>,
    /// The verdict on the whole model.
    pub whole: VerdictSummary,
}

impl Selection {
    /// What `rhogap select --json` prints.
    pub fn summary(&self) -> SelectionSummary {
        let rows = self.rows.iter().map(|row| row + 1).collect();
        SelectionSummary { verdict: self.verdict.summary(), rows, whole: self.whole.summary() }
    }

    /// The rows kept as columns and values: the states `xI`, the inputs `uJ` and the targets `yI`.
    pub fn table(&self) -> Columns {
        let (names, chains) = (self.fit.names(), self.fit.posteriors());
        let columns = numbered("x", names.states.len())
            .chain(numbered("u", names.inputs.len()))
            .chain(numbered("y", chains.len()));
        let (path, mut values) = (&self.fit.identified.evidence().input_path, Vec::new());
        for (row, (x, u, _)) in chains[0].rows().iter().enumerate() {
            values.extend(x);
            values.extend(u.iter().enumerate().map(|(input, u)| u + path.origin(input)));
            values.extend(chains.iter().map(|chain| chain.rows().y()[row]));
        }
        (columns.collect(), values)
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (kept, available, whole) = (self.rows.len(), self.available, self.whole.in_brief());
        write!(
            formatter,
            "Kept {kept} of {available} rows.\n{}\n\nWith every row: {whole}",
            self.verdict
        )
    }
}
