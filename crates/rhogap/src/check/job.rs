//! The job `check`.

use std::path::Path;

use flc_controller::{Reference, TaskSettings};
use identify::{CheckConditions, Names, Run};
use logs::{Channels, Places, ReadError, Signals, Span, Table, Timing};
use numerics::Progress;

use super::answer::Check;
use super::tracking::Tracking;
use crate::data::{locate, time_column};
use crate::error::{Error, accepted, one_each, require_count};
use crate::files::Sources;
use crate::fit::Fit;
use crate::tables::{clock_request, run_of, samples_of, with_setting};
use crate::text::short;

/// For each row of a run, its row in its file, and where those are.
type Origin = (Vec<usize>, Places);

/// How a later log is read. By default its columns have the model's names, and all of it counts.
///
/// End a struct literal with `..CheckOptions::default()`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CheckOptions {
    /// The column or the formula of each position.
    pub position: Vec<String>,
    /// The column or the formula of each input.
    pub input: Vec<String>,
    /// The column of times. The default is one called `time` or `t`.
    pub time: Option<String>,
    /// The time between rows, in place of a column. With neither, it is that of the model's log.
    pub dt: Option<f64>,
    /// The part of each run to use. A task starts with its first row.
    pub span: Span,
    /// A task. If it has a reference, the log is of that task, and is compared with its tube. Its
    /// `delay` is the log's, and its `disturbance` is allowed besides what the model's log showed.
    pub task: TaskSettings,
}

impl CheckOptions {
    fn timing(&self) -> Option<Timing<'_>> {
        self.dt.map(Timing::Period).or(self.time.as_deref().map(Timing::Column))
    }

    fn has_reference(&self) -> bool {
        self.task.reference != Reference::default()
    }
}

impl Fit {
    /// Whether later logs, in open or closed loop, still agree with this model and with the
    /// disturbance that its certificates assume. A table's model is checked against tables.
    ///
    /// The answer no is a [`Check`] too. A log that is too short to judge gives [`Error::Refused`].
    pub fn check(
        &self,
        paths: &[impl AsRef<Path>],
        options: &CheckOptions,
        progress: Progress,
    ) -> Result<Check, Error> {
        let Names { states, inputs, targets } = self.requests(options)?;
        let clock = clock_request(options.timing());
        let columns = [states, inputs, targets].concat();
        let check = self.check_tables(
            Table::read_runs(paths, &columns, clock.as_slice()),
            options,
            progress,
        )?;
        let sources = self.sources.clone().into_paths().into_iter();
        let sources = Sources::new(sources.chain(paths.iter().map(|path| path.as_ref().into())));
        Ok(Check { sources, ..check })
    }

    /// The same for one run in memory, such as a [`Table::from_columns`].
    pub fn check_table(
        &self,
        table: Table,
        options: &CheckOptions,
        progress: Progress,
    ) -> Result<Check, Error> {
        self.check_tables([Ok(table)], options, progress)
    }

    /// The columns to read. A raw log has positions for its states, and no targets.
    fn requests(&self, options: &CheckOptions) -> Result<Names, Error> {
        let mut names = self.names().clone();
        if self.sampling().is_none() {
            let of_logs = [
                ("position", !options.position.is_empty()),
                ("time", options.time.is_some()),
                ("dt", options.dt.is_some()),
                ("span", options.span != Span::default()),
                ("reference", options.has_reference()),
            ];
            if let Some((name, _)) = of_logs.into_iter().find(|(_, is_given)| *is_given) {
                let problem = "it is for raw logs, and this model is of a table of states";
                return Err(Error::setting(name, problem));
            }
        } else {
            let own = names.states.iter().step_by(self.order()).cloned().collect();
            names.states = if options.position.is_empty() { own } else { options.position.clone() };
            names.targets.clear();
        }
        if !options.input.is_empty() {
            names.inputs.clone_from(&options.input);
        }
        Ok(names)
    }

    fn check_tables(
        &self,
        tables: impl IntoIterator<Item = Result<Table, ReadError>>,
        options: &CheckOptions,
        progress: Progress,
    ) -> Result<Check, Error> {
        let (requests, task) = (self.requests(options)?, &options.task);
        let of_logs = TaskSettings {
            delay: task.delay,
            disturbance: task.disturbance.clone(),
            seed: task.seed,
            ..TaskSettings::default()
        };
        if !options.has_reference() && *task != of_logs {
            return Err(Error::setting(
                "reference",
                "give the reference of the task that the log is of",
            ));
        }
        let conditions = self.conditions(task)?;
        let (mut notes, mut tracking) = (Vec::new(), None);
        let (agreement, files) = if self.sampling().is_some() {
            let (runs, origins): (Vec<_>, Vec<_>) =
                self.later_runs(tables, &requests, options, &mut notes)?.into_iter().unzip();
            let mut agreement = accepted(self.identified.check_runs(&runs, &conditions)?)?;
            let columns = [requests.states, requests.inputs].concat();
            for fault in &mut agreement.faults {
                fault.column =
                    columns.get(fault.channel).map_or("", |request| logs::label(request)).into();
                locate(fault, &origins[fault.run]);
            }
            if options.has_reference() {
                tracking = Some(Tracking::new(self, task, &runs, progress)?);
            }
            (agreement, runs.into_iter().map(|run| run.name).collect())
        } else {
            let tables = tables.into_iter().collect::<Result<Vec<_>, _>>()?;
            notes.extend(tables.iter().flat_map(Table::notes).map(ToString::to_string));
            let files: Vec<_> =
                tables.iter().map(|table| table.path().display().to_string()).collect();
            (
                accepted(
                    self.identified.check_samples(&samples_of(&tables, &requests)?, &conditions)?,
                )?,
                vec![files.join(" and ")],
            )
        };
        Ok(Check {
            names: self.names().clone(),
            start_s: self.sampling().map(|_| options.span.from_s.unwrap_or(0.0).max(0.0)),
            sources: self.sources.clone(),
            agreement,
            tracking,
            files,
            notes,
        })
    }

    fn conditions(&self, task: &TaskSettings) -> Result<CheckConditions, Error> {
        let (given, chains) = (&task.disturbance, self.names().targets.len());
        let disturbance = if given.is_empty() {
            Vec::new()
        } else {
            one_each("disturbance", given, chains, "chain")?
        };
        for (name, values) in [("disturbance", &disturbance[..]), ("delay", task.delay.as_slice())]
        {
            numerics::check::sizes(name, values.len(), values)
                .map_err(|fault| Error::setting(name, fault))?;
        }
        Ok(CheckConditions { delay_s: task.delay, disturbance })
    }

    fn later_runs(
        &self,
        tables: impl IntoIterator<Item = Result<Table, ReadError>>,
        requests: &Names,
        options: &CheckOptions,
        notes: &mut Vec<String>,
    ) -> Result<Vec<(Run, Origin)>, Error> {
        let (mut runs, mut changes) = (Vec::new(), Vec::new());
        let rate = options.task.rate.or(self.sampling().map(|log| log.rate_hz)).unwrap_or(1.0);
        for table in tables {
            let table = table?;
            let [positions, inputs] =
                [&requests.states, &requests.inputs].map(|list| table.regroup(list));
            require_count("position", positions.len(), self.names().targets.len(), "chain")?;
            require_count("input", inputs.len(), self.names().inputs.len(), "of the model's")?;
            let mut timing = options.timing();
            if timing.is_none() && time_column(&table).is_none() {
                timing = Some(Timing::Period(rate.recip()));
                notes.push(format!(
                    "{} has no times, so its rows are taken to be at {} Hz",
                    table.path().display(),
                    short(rate)
                ));
            }
            let channels =
                Channels { positions: &positions, inputs: &inputs, timing, span: options.span };
            let recording = Signals::new(&table, channels).and_then(|signals| signals.recording());
            changes.extend_from_slice(table.notes());
            let name = table.path().display().to_string();
            let (run, rows) = run_of(name, recording.map_err(with_setting)?, &mut changes);
            runs.push((run, (rows, table.places(&positions[0])?)));
        }
        notes.extend(changes.iter().map(ToString::to_string));
        Ok(runs)
    }
}
