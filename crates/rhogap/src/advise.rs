//! What to record so that a task is certified.

use std::fmt;

use flc_controller::{MAX_CHOSEN_ROWS, NewRow, Strategy, Survey, Sweep, Swing, Tone};
use gp_core::Progress;
use serde::{Deserialize, Serialize};

use crate::columns::numbered;
use crate::error::require_count;
use crate::text::{list, short};
use crate::verdict::summary::{BoundsSummary, VerdictSummary};
use crate::{Columns, Error, Fit, Reference, TaskSettings, Verdict};

/// How many rows the text lists.
const LISTED: usize = 8;
/// The most rows in the table of a sweep.
const MAX_SAMPLES: f64 = 1e6;

/// What may be recorded. The inputs stay within the task's `input_limit`, which is required
/// unless an arm's URDF gives every joint's effort.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AdviceOptions {
    /// How rows are chosen.
    pub strategy: Strategy,
    /// How many. By default the first of 16, 32, … 1,024 that is expected to certify the task.
    pub rows: Option<usize>,
    /// For each state, how far from the reference it may be sent. Empty for the default.
    pub reach: Vec<f64>,
    /// The highest frequency of the dither, in Hz. By default half the cutoff of a raw log, and
    /// for a table a tenth of the controller's rate, up to 10.
    pub bandwidth: Option<f64>,
}

/// Rows to record, a run that passes them, and the verdicts that they are expected to give.
#[derive(Clone, Debug)]
pub struct Advice {
    /// The verdict on the model as it is.
    pub present: Verdict,
    /// The rows, best first. One that is listed twice is to be measured twice.
    pub rows: Vec<NewRow>,
    /// The verdict once the rows are added at the posterior mean. It is a forecast.
    pub expected: Verdict,
    /// The run and its forecast, unless the reference alone leaves no room within the input limit.
    pub sweep: Option<(Sweep, Verdict)>,
    /// The rate at which the sweep is tabulated.
    rate: f64,
}

impl Fit {
    /// Says what to record, also where [`certify`](Self::certify) finds no bound.
    pub fn advise(
        &self,
        settings: &TaskSettings,
        options: &AdviceOptions,
        progress: Progress,
    ) -> Result<Advice, Error> {
        if settings.input_limit.is_empty() && self.identified.arm().is_none() {
            return Err(Error::setting(
                "input_limit",
                "give the largest input that may be applied",
            ));
        }
        options.rows.map(|rows| require_rows(rows, MAX_CHOSEN_ROWS)).transpose()?;
        if !options.reach.is_empty() {
            require_count("reach", options.reach.len(), self.names().states.len(), "state")?;
        }
        let model = self.model()?;
        let task = settings.task(&model)?;
        let (rate, _) = task.sampling.rate_and_delay();
        let cutoff = self.sampling().map(|log| log.cutoff_hz);
        let usual = Survey::default();
        let resolved = cutoff.map_or(usual.bandwidth_hz.min(0.1 * rate), |cutoff| 0.5 * cutoff);
        // A raw log gives two rows per period of its cutoff.
        let rows_per_second = cutoff.map_or(rate.min(100.0), |cutoff| 2.0 * cutoff);
        let survey = Survey {
            strategy: options.strategy,
            rows: options.rows,
            reach: options.reach.clone(),
            bandwidth_hz: options.bandwidth.unwrap_or(resolved),
            sweep_rows: ((rows_per_second * task.duration) as usize).clamp(1, MAX_CHOSEN_ROWS),
        };
        let found = flc_controller::advise(&model, &task, &survey, progress)?;
        let judged = |outcome| self.verdict(&model, settings, task.clone(), outcome);
        Ok(Advice {
            present: judged(found.present),
            rows: found.rows,
            expected: judged(found.expected),
            sweep: found.sweep.map(|sweep| (sweep.clone(), judged(sweep.expected))),
            rate: if rate.is_finite() { rate } else { 100.0 * survey.bandwidth_hz },
        })
    }
}

pub(crate) fn require_rows(rows: usize, most: usize) -> Result<(), Error> {
    if (1..=most).contains(&rows) {
        return Ok(());
    }
    Err(Error::setting("rows", format!("give from 1 to {most}, not {rows}")))
}

fn formula(tone: &Tone) -> String {
    format!("{}*sin({}*t)", tone.amplitude, tone.rate)
}

fn plus(signal: &str, tone: &Tone) -> String {
    let size = Tone { amplitude: tone.amplitude.abs(), ..*tone };
    format!("{signal} {} {}", if tone.amplitude < 0.0 { '-' } else { '+' }, formula(&size))
}

/// What `rhogap advise --json` prints.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AdviceSummary {
    /// Why the task isn't expected to be certified even with the new rows, if it isn't.
    pub reason: Option<String>,
    /// The verdict on the model as it is.
    pub present: VerdictSummary,
    /// The bounds that the rows are expected to give.
    pub expected: BoundsSummary,
    /// The rows, best first.
    pub rows: Vec<AdvisedRow>,
    /// A run that passes them, unless the reference alone takes the whole input limit.
    pub sweep: Option<SweepSummary>,
}

/// A row to record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AdvisedRow {
    /// When the reference is near the state.
    pub time_s: f64,
    /// The state.
    pub state: Vec<f64>,
    /// The inputs.
    pub input: Vec<f64>,
}

/// A [`Sweep`], with its signals as formulas in `t`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SweepSummary {
    /// Each chain's reference with its wobble, or `None` if the task's is made of points.
    pub reference: Option<Vec<String>>,
    /// How long the run lasts.
    pub duration_s: f64,
    /// What is added to each reference.
    pub wobble: Vec<String>,
    /// What is added to each input.
    pub dither: Vec<String>,
    /// The largest size of each input.
    #[serde(with = "numerics::spelling")]
    pub max_input: Vec<f64>,
    /// The run passes within this many length scales of every advised state.
    #[serde(with = "numerics::spelling")]
    pub miss: f64,
    /// How many rows the run is taken to give.
    pub rows: usize,
    /// The bounds that those are expected to give.
    pub expected: BoundsSummary,
}

impl Advice {
    /// What `rhogap advise --json` prints.
    pub fn summary(&self) -> AdviceSummary {
        let row = |NewRow { time, state, input }| AdvisedRow { time_s: time, state, input };
        let sweep = self.sweep.as_ref().map(|(sweep, expected)| SweepSummary {
            reference: self.sweep_references(sweep),
            duration_s: sweep.duration,
            wobble: sweep.wobble.iter().map(formula).collect(),
            dither: sweep.dither.iter().map(formula).collect(),
            max_input: sweep.max_input.clone(),
            miss: sweep.miss,
            rows: sweep.rows,
            expected: expected.summary().bounds,
        });
        AdviceSummary {
            reason: self.expected.reason.clone(),
            present: self.present.summary(),
            expected: self.expected.summary().bounds,
            rows: self.rows.iter().cloned().map(row).collect(),
            sweep,
        }
    }

    /// The rows as columns and values: `t`, the states `xI` and the inputs `uJ`.
    pub fn row_table(&self) -> Columns {
        let names = &self.present.names;
        let columns = std::iter::once("t".to_owned())
            .chain(numbered("x", names.states.len()))
            .chain(numbered("u", names.inputs.len()));
        let values =
            self.rows.iter().flat_map(|row| [&[row.time], &row.state[..], &row.input].concat());
        (columns.collect(), values.collect())
    }

    /// The sweep at the controller's rate, as columns and values: `t`, each chain's reference and
    /// its derivatives (`referenceI`, `referenceI_dK`), and each input's `ditherJ`.
    pub fn sweep_table(&self) -> Result<Option<Columns>, Error> {
        let Some((sweep, _)) = &self.sweep else { return Ok(None) };
        let (task, order) = (self.present.task(), self.present.order());
        let samples = (sweep.duration * self.rate).floor();
        if samples > MAX_SAMPLES {
            let problem =
                format!("its {samples} rows are past the limit of {MAX_SAMPLES}: use the formulas");
            return Err(Error::setting("sweep", problem));
        }
        let mut columns = vec!["t".to_owned()];
        for name in numbered("reference", sweep.wobble.len()) {
            columns.push(name.clone());
            columns.extend((1..=order).map(|k| format!("{name}_d{k}")));
        }
        columns.extend(numbered("dither", sweep.dither.len()));
        let mut values = Vec::new();
        for t in (0..=samples as usize).map(|sample| sample as f64 / self.rate) {
            values.push(t);
            let swings =
                sweep.swings.iter().flat_map(|swing| [0, 1, 2].map(|k| swing.derivative(k, t)));
            let desired = if sweep.swings.is_empty() {
                task.tracking.state(order + 1, t)
            } else {
                swings.collect()
            };
            for (chain, wobble) in desired.chunks_exact(order + 1).zip(&sweep.wobble) {
                values.extend(chain.iter().enumerate().map(|(k, x)| x + wobble.derivative(k, t)));
            }
            values.extend(sweep.dither.iter().map(|tone| tone.derivative(0, t)));
        }
        Ok(Some((columns, values)))
    }

    /// `None` if the task's reference is a spline.
    fn sweep_references(&self, sweep: &Sweep) -> Option<Vec<String>> {
        if !sweep.swings.is_empty() {
            let sum = |(swing, wobble): (&Swing, _)| {
                plus(&plus(&swing.centre.to_string(), &swing.tone), wobble)
            };
            return Some(sweep.swings.iter().zip(&sweep.wobble).map(sum).collect());
        }
        let Reference::Formulas(texts) = &self.present.settings.reference else { return None };
        let sum = |(text, tone): (&String, &Tone)| plus(&format!("({text})"), tone);
        Some(texts.iter().zip(&sweep.wobble).map(sum).collect())
    }

    /// How to run the sweep, a line for each signal.
    pub(crate) fn sweep_lines(&self) -> Vec<String> {
        let Some((sweep, expected)) = &self.sweep else {
            return vec![
                "No run can pass them: the reference alone takes the whole input limit.".into(),
            ];
        };
        if !sweep.swings.is_empty() {
            return self.arm_lines(sweep);
        }
        let mut lines = vec![format!(
            "If the plant can't be placed at will, log one run of the controller for {} s:",
            self.present.task().duration
        )];
        let added = || sweep.wobble.iter().map(|tone| plus("yours", tone)).collect();
        let references: Vec<String> = self.sweep_references(sweep).unwrap_or_else(added);
        let positions = self.present.positions().zip(references);
        lines.extend(positions.map(|(name, text)| format!("  reference for {name}: {text}")));
        let inputs = self.present.names.inputs.iter().zip(&sweep.dither);
        lines.extend(inputs.map(|(name, tone)| format!("  added to {name}: {}", formula(tone))));
        lines.push(format!(
            "On the model, it passes within {} length scales of every row, with inputs up to {}. \
             The run is not certified: clip the inputs at their limit, and log what was applied.",
            short(sweep.miss),
            list(&sweep.max_input)
        ));
        lines.push(format!("Expected from its {} rows: {}", sweep.rows, expected.in_brief()));
        lines
    }

    fn arm_lines(&self, sweep: &Sweep) -> Vec<String> {
        let mut lines =
            vec![format!("Log {} s of this motion, under any controller:", sweep.duration)];
        let positions =
            self.present.positions().zip(self.sweep_references(sweep).unwrap_or_default());
        lines.extend(positions.map(|(name, text)| format!("  reference for {name}: {text}")));
        lines.push(format!(
            "It keeps within the URDF's limits, with torques up to {} on the model. It is not \
             certified, and nothing here knows of collisions: check it first. Then fit the old \
             and the new logs together.",
            list(&sweep.max_input)
        ));
        lines
    }

    /// The verdict now, and the one expected.
    pub(crate) fn sentences(&self) -> [String; 2] {
        [
            format!("Now: {}", self.present.in_brief()),
            format!("Expected with {} more rows: {}", self.rows.len(), self.expected.in_brief()),
        ]
    }

    /// The best rows, under the user's names.
    pub(crate) fn best_rows(&self, count: usize) -> (Vec<String>, Vec<Vec<String>>) {
        let names = &self.present.names;
        let head = ["near t".to_owned()]
            .into_iter()
            .chain(names.states.clone())
            .chain(names.inputs.clone());
        let (columns, values) = self.row_table();
        let rows = values.chunks_exact(columns.len()).take(count);
        (head.collect(), rows.map(|row| row.iter().copied().map(short).collect()).collect())
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.sweep.as_ref().map_or(self.rows.is_empty(), |(sweep, _)| !sweep.swings.is_empty()) {
            let (verdicts, motion) = (self.sentences().join("\n"), self.sweep_lines().join("\n"));
            return write!(formatter, "{verdicts}\n\n{motion}");
        }
        writeln!(formatter, "{}\n\nRecord these first:", self.sentences().join("\n"))?;
        let (head, rows) = self.best_rows(LISTED);
        for row in std::iter::once(head).chain(rows) {
            row.iter().try_for_each(|cell| write!(formatter, " {cell:>9}"))?;
            writeln!(formatter)?;
        }
        write!(formatter, "\n{}", self.sweep_lines().join("\n"))
    }
}
