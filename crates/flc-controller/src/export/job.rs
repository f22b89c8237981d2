//! From a model and a task to the text of a header and a source.

use formulas::Precision;
use identify::Names;
use numerics::{Progress, check};

use super::header::Header;
use super::source::source;
use crate::certificate::coded::certify_code;
use crate::certificate::refusal::Outcome;
use crate::error::ControlError;
use crate::law::monitor::Monitor;
use crate::linear::response::MAX_HOLDS;
use crate::model::Model;
use crate::task::limit::InputLimit;
use crate::task::resolved::Task;

/// With its endings, such a name is within the 31 characters that C99 promises to tell apart.
const LONGEST_NAME: usize = 26;
/// A header of one of these names would hide the C library's own.
const LIBRARY_HEADERS: &str = "alloca assert complex ctype endian errno features fenv float inttypes \
    limits locale math newlib setjmp signal stdarg stdbool stddef stdint stdio stdlib string strings \
    tgmath time wchar wctype";

/// How a controller is exported. End a struct literal with `..ExportSettings::default()`.
#[derive(Clone, Debug, PartialEq)]
pub struct ExportSettings {
    /// What the files are called, and what the C's public names start with: up to 26 ASCII letters,
    /// digits and underscores, with a letter first. The default is `controller`.
    pub name: String,
    /// Whether to compute in `double`, and not in `float`.
    pub double: bool,
    /// Whether to give code for a task that isn't certified too. Its header says so.
    pub uncertified: bool,
    /// Lines for the header's comment, such as what the model and the reference are. Any text is safe.
    pub notes: Vec<String>,
    /// What the header's comment calls the states and the inputs. The default is `x1`, `u1` and so on.
    pub names: Option<Names>,
}

impl Default for ExportSettings {
    fn default() -> Self {
        let (name, notes) = ("controller".into(), Vec::new());
        Self { name, double: false, uncertified: false, notes, names: None }
    }
}

impl ExportSettings {
    /// Fails if the name can't be that of a header, or start an identifier.
    pub fn check(&self) -> Result<(), ControlError> {
        let name = self.name.as_str();
        let is_identifier = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.len() <= LONGEST_NAME
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        let problem = if !is_identifier {
            format!(
                "give up to {LONGEST_NAME} ASCII letters, digits and underscores, with a letter first"
            )
        } else if LIBRARY_HEADERS.split_whitespace().any(|header| header.eq_ignore_ascii_case(name))
        {
            format!("{name}.h would hide the C library's own header")
        } else {
            return Ok(());
        };
        Err(ControlError::setting("name", problem))
    }
}

/// A controller as C99, which a C++ compiler takes too. It allocates nothing, and needs only `math.h`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Code {
    /// The text of `NAME.h`, which carries the certificate.
    pub header: String,
    /// The text of `NAME.c`.
    pub source: String,
}

impl Code {
    /// How both files start.
    pub const MARK: &'static str = "/* Written by rhogap export.";
}

/// What [`export`] gives.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Export {
    /// The certificate for the code, or why there is none.
    pub outcome: Outcome,
    /// `None` if the task isn't certified, unless the settings ask for it anyway.
    pub code: Option<Code>,
}

/// Writes the task's law from positions as C, and certifies that code.
///
/// The bounds include the error of its compact copy of the model, and all its rounding.
pub fn export(
    model: &Model,
    task: &Task,
    settings: &ExportSettings,
    progress: Progress,
) -> Result<Export, ControlError> {
    settings.check()?;
    task.check(model)?;
    let rate = task.sampling.rate_and_delay().0;
    if task.observers(model).is_none() {
        let (name, problem) = match (rate.is_finite(), task.state_error.is_empty()) {
            (false, _) => ("rate", "exported code runs once a sample: give its rate in Hz"),
            (_, false) => ("state_error", "exported code works from positions: leave this out"),
            _ => (
                "sensor_error",
                "exported code works from positions: give the half-width of their error",
            ),
        };
        return Err(ControlError::setting(name, problem));
    }
    check::limit("samples in the task", task.duration * rate, MAX_HOLDS)
        .map_err(|fault| ControlError::setting("duration", fault))?;
    if let Some(names) = &settings.names {
        check::count("names of states", model.states(), names.states.len())?;
        check::count("names of inputs", model.chains(), names.inputs.len())?;
    }

    let precision = if settings.double { Precision::Double } else { Precision::Single };
    let inward = |limit: &InputLimit| InputLimit {
        low: precision.round_up(limit.low.max(-precision.largest())),
        high: -precision.round_up(-limit.high.min(precision.largest())),
    };
    let task = &Task { input_limit: task.input_limit.iter().map(inward).collect(), ..task.clone() };
    let (outcome, program) = certify_code(model, task, precision, settings.uncertified, progress)?;
    let Some(program) = program else { return Ok(Export { outcome, code: None }) };
    let monitor = match &outcome {
        Ok(certificate) => Monitor::watching(model, task, program.clock, certificate)?,
        Err(_) => Monitor::new(model, program.samples),
    };
    let header = Header {
        name: &settings.name,
        notes: &settings.notes,
        names: settings.names.as_ref(),
        program: &program,
        task,
        outcome: &outcome,
    };
    let source = source(&settings.name, &program, &monitor, &task.input_limit)?;
    let code = Code {
        header: format!("{}\n{}", Code::MARK, header.text()),
        source: format!(
            "{} {}.h has the certificate. Any edit voids it. */\n{source}",
            Code::MARK,
            settings.name
        ),
    };
    Ok(Export { outcome, code: Some(code) })
}
