//! The job `export`, and what it gives.

use std::fmt;
use std::path::{Path, PathBuf};

use flc_controller::{Assumption, Code, ExportSettings, Reference, TaskSettings};
use numerics::Progress;
use serde::{Deserialize, Serialize};

use super::fmu::Fmu;
use crate::error::Error;
use crate::files::{Kind, Sources, write_atomically};
use crate::fit::Fit;
use crate::text::list;
use crate::verdict::answer::Verdict;
use crate::verdict::summary::VerdictSummary;

/// What [`Fit::export`] makes. End a struct literal with `..ExportOptions::default()`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(about = None, long_about = None))]
#[serde(default, deny_unknown_fields)]
pub struct ExportOptions {
    /// What the files are called, and what the C's public names start with
    #[cfg_attr(feature = "cli", arg(long, default_value_t = ExportSettings::default().name))]
    pub name: String,
    /// Compute in double precision, and not in single
    #[cfg_attr(feature = "cli", arg(long))]
    pub double: bool,
    /// Also make a co-simulation FMU of the same code
    #[cfg_attr(feature = "cli", arg(long))]
    pub fmu: bool,
    /// Export a task that isn't certified too. Its header says so
    #[cfg_attr(feature = "cli", arg(long))]
    pub uncertified: bool,
}

impl Default for ExportOptions {
    fn default() -> Self {
        Self { name: ExportSettings::default().name, double: false, fmu: false, uncertified: false }
    }
}

/// A controller's code, with the verdict on that very code.
#[derive(Clone, Debug)]
pub struct Export {
    verdict: Verdict,
    options: ExportOptions,
    code: Option<Code>,
    fmu: Option<Fmu>,
    sources: Sources,
}

/// What `rhogap export --json` prints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ExportSummary {
    /// What `rhogap certify --json` would print for the exported code.
    #[serde(flatten)]
    pub verdict: VerdictSummary,
    /// For each chain, the most by which the code changes the highest derivative. `None` with no bounds.
    pub code_error: Option<Vec<f64>>,
    /// The files that were written.
    pub files: Vec<String>,
}

impl Fit {
    /// Writes the task's law from positions as C, and certifies that code.
    ///
    /// The answer no is an [`Export`] too, which has no code unless the options ask for it. For an
    /// FMU this runs the C compiler that `CC` names, or else `cc`. With none, the FMU has only sources.
    pub fn export(
        &self,
        settings: &TaskSettings,
        options: &ExportOptions,
        progress: Progress,
    ) -> Result<Export, Error> {
        let model = self.model()?;
        let task = settings.task(&model)?;
        let reference = match &settings.reference {
            Reference::Formulas(texts) => texts.join(" and "),
            Reference::Points { times, .. } => format!("a path along {} points", times.len()),
        };
        let (identity, version) = (self.identified().identity(), env!("CARGO_PKG_VERSION"));
        let mut notes = vec![
            format!("The reference is {reference}."),
            format!("The model's identity is {identity}, and rhogap's version is {version}."),
        ];
        notes.extend(self.identified().warnings().iter().map(|doubt| format!("Warning: {doubt}.")));
        let ExportOptions { name, double, fmu, uncertified } = options.clone();
        let names = Some(self.names().clone());
        let wanted = ExportSettings { name, double, uncertified, notes, names };
        let flc_controller::Export { outcome, code, .. } =
            flc_controller::export(&model, &task, &wanted, progress)?;
        let verdict = self.verdict(&model, settings, task, outcome);
        let fmu = code.as_ref().filter(|_| fmu).map(|code| Fmu::new(&wanted.name, code, &verdict));
        let (options, sources) = (options.clone(), self.sources.clone());
        Ok(Export { fmu: fmu.transpose()?, verdict, options, code, sources })
    }
}

impl ExportOptions {
    /// The header, the source and any FMU in a `folder`. The name must have been checked.
    fn paths(&self, folder: &Path) -> Vec<(PathBuf, Kind)> {
        let kinds = [("h", Kind::Code), ("c", Kind::Code), ("fmu", Kind::Fmu)];
        let wanted = kinds.into_iter().take(2 + usize::from(self.fmu));
        wanted
            .map(|(ending, kind)| (folder.join(format!("{}.{ending}", self.name)), kind))
            .collect()
    }

    /// Refuses a name that won't do, and a folder in which one of the files mustn't be written.
    pub(crate) fn check(&self, folder: &Path, sources: &Sources) -> Result<(), Error> {
        ExportSettings { name: self.name.clone(), ..ExportSettings::default() }.check()?;
        let refuse = |path: &Path, problem| {
            Err(Error::setting("out", format!("{} {problem}", path.display())))
        };
        if folder.exists() && !folder.is_dir() {
            return refuse(folder, "is not a folder");
        }
        self.paths(folder).iter().try_for_each(|(path, kind)| {
            sources.objection(path, *kind).map_or(Ok(()), |objection| refuse(path, objection))
        })
    }
}

impl Export {
    /// Whether the code is certified, and its bounds.
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    /// The header and the source. `None` if the task isn't certified, and wasn't wanted anyway.
    pub fn code(&self) -> Option<&Code> {
        self.code.as_ref()
    }

    /// Writes `NAME.h`, `NAME.c` and any `NAME.fmu` into a folder, which it makes if need be, and
    /// returns their paths. With no code, it writes nothing. It replaces only files that an export wrote.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<Vec<PathBuf>, Error> {
        let (folder, Some(code)) = (folder.as_ref(), &self.code) else { return Ok(Vec::new()) };
        self.options.check(folder, &self.sources)?;
        std::fs::create_dir_all(folder).map_err(|cause| Error::file(folder, cause))?;
        let archive = self.fmu.iter().map(|fmu| &fmu.archive[..]);
        let contents = [code.header.as_bytes(), code.source.as_bytes()].into_iter().chain(archive);
        let write = |((path, kind), bytes): ((PathBuf, Kind), &[u8])| {
            write_atomically(&path, kind, bytes, &self.sources).map(|()| path)
        };
        self.options.paths(folder).into_iter().zip(contents).map(write).collect()
    }

    /// What `rhogap export --json` prints, given the `files` that were [saved](Self::save).
    pub fn summary(&self, files: &[PathBuf]) -> ExportSummary {
        let mut verdict = self.verdict.summary();
        verdict.warnings.extend(self.fmu.as_ref().and_then(|fmu| fmu.warning.clone()));
        let files = files.iter().map(|path| path.display().to_string()).collect();
        ExportSummary { verdict, code_error: self.code_error().cloned(), files }
    }

    fn code_error(&self) -> Option<&Vec<f64>> {
        self.verdict.bounds()?.assumptions.iter().find_map(|assumption| match assumption {
            Assumption::Code { errors, .. } => Some(errors),
            _ => None,
        })
    }
}

impl fmt::Display for Export {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.verdict)?;
        if let Some(errors) = self.code_error() {
            let precision = if self.options.double { "double" } else { "single" };
            write!(
                out,
                "\nThe bounds are for the code, in {precision} precision, which changes {} by up to {}.",
                self.verdict.names.targets.join(", "),
                list(errors)
            )?;
        }
        if let Some(warning) = self.fmu.as_ref().and_then(|fmu| fmu.warning.as_ref()) {
            write!(out, "\nWarning: {warning}.")?;
        }
        match (&self.code, self.verdict.is_certified()) {
            (None, _) => write!(out, "\nThere is no code. To have it anyway, give --uncertified."),
            (Some(_), false) => write!(out, "\nThe code is NOT certified, and its header says so."),
            (Some(_), true) => Ok(()),
        }
    }
}
