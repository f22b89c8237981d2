//! Where results go: standard output, and files that must not be inputs.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf, absolute};

use serde_json::{Map, Value};

use crate::files::write_atomically;
use crate::text::number;
use crate::{Error, Refusal};

/// How a command that ran to its end came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Answer {
    Yes,
    No,
}

impl From<bool> for Answer {
    fn from(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }
}

/// Standard output, in the form that the user chose.
#[derive(Clone, Copy, Debug)]
pub(super) struct Output {
    pub(super) json: bool,
}

impl Output {
    pub(super) fn print(self, object: &Value, summary: impl Display) -> Result<(), Error> {
        to_stdout(
            |out| if self.json { writeln!(out, "{object:#}") } else { writeln!(out, "{summary}") },
        )
    }

    pub(super) fn refuse(self, object: &Value, refusal: &Refusal) -> Result<Answer, Error> {
        self.print(object, format!("Refused: {refusal}.")).map(|()| Answer::No)
    }

    /// CSV, or an object with one list per column. `values` runs row by row.
    pub(super) fn print_table(self, columns: &[String], values: &[f64]) -> Result<(), Error> {
        if !self.json {
            return to_stdout(|out| write_csv(out, columns, values));
        }
        let column = |(index, name): (usize, &String)| {
            let cells = values.iter().skip(index).step_by(columns.len());
            (name.clone(), cells.copied().map(number).collect())
        };
        let object = Value::Object(columns.iter().enumerate().map(column).collect::<Map<_, _>>());
        to_stdout(|out| writeln!(out, "{object}"))
    }
}

pub(super) fn save_csv(
    path: &Path,
    columns: &[impl AsRef<str>],
    values: &[f64],
) -> Result<(), Error> {
    let mut bytes = Vec::new();
    write_csv(&mut bytes, columns, values).map_err(|cause| Error::file(path, cause))?;
    write_atomically(path, bytes)
}

/// The columns' names are the command's own, so they need no quoting. Every digit is kept.
fn write_csv(out: &mut impl Write, columns: &[impl AsRef<str>], values: &[f64]) -> io::Result<()> {
    writeln!(out, "{}", columns.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(","))?;
    for (index, value) in (1..).zip(values) {
        write!(out, "{value:?}{}", if index % columns.len() == 0 { '\n' } else { ',' })?;
    }
    Ok(())
}

/// A reader that has seen enough, such as `head`, is no fault.
fn to_stdout(
    write: impl FnOnce(&mut BufWriter<io::StdoutLock>) -> io::Result<()>,
) -> Result<(), Error> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::file(Path::new("standard output"), cause))
        }
        _ => Ok(()),
    }
}

/// Refuses, before any work is done, a flag's file that can't be written or would replace an input.
pub(super) fn check_destination<'a>(
    flag: &'static str,
    destination: Option<&PathBuf>,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<(), Error> {
    let Some(path) = destination else { return Ok(()) };
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    // Comparing opens both files, which a named pipe would not survive.
    let is_input =
        |input: &PathBuf| input.is_file() && same_file::is_same_file(input, path).unwrap_or(false);
    let problem = if path.exists() && !path.is_file() {
        "is not an ordinary file"
    } else if folder.is_some_and(|folder| !folder.is_dir()) {
        "is in a folder that doesn't exist"
    } else if inputs.into_iter().any(is_input) {
        "is one of the inputs: choose another name"
    } else {
        return Ok(());
    };
    Err(Error::setting(flag, format!("{} {problem}", path.display())))
}

/// Refuses one name for both `--out` and `--report`.
pub(super) fn check_distinct(out: Option<&PathBuf>, report: Option<&PathBuf>) -> Result<(), Error> {
    match out.zip(report) {
        Some((out, report)) if absolute(out).ok() == absolute(report).ok() => {
            Err(Error::setting("report", "it would replace --out: choose another name"))
        }
        _ => Ok(()),
    }
}
