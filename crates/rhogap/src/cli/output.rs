//! Where results go: standard output, and files that must not be inputs.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use numerics::spelling::Numbers;
use serde::{Serialize, Serializer};

use crate::files::{Kind, Sources, destination, write_atomically};
use crate::{Error, Refusal};

/// The column that holds 0 or 1, with no decimal point.
pub(super) const FLAG: &str = "admitted";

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
    pub(super) fn print(self, object: &impl Serialize, summary: impl Display) -> Result<(), Error> {
        to_stdout(|out| {
            if self.json {
                serde_json::to_writer_pretty(&mut *out, object)?;
                writeln!(out)
            } else {
                writeln!(out, "{summary}")
            }
        })
    }

    pub(super) fn refuse(
        self,
        object: &impl Serialize,
        refusal: &Refusal,
    ) -> Result<Answer, Error> {
        self.print(object, format!("Refused: {refusal}.")).map(|()| Answer::No)
    }

    /// CSV, or an object with one list per column. `values` runs row by row.
    pub(super) fn print_table(self, columns: &[String], values: &[f64]) -> Result<(), Error> {
        if !self.json {
            return to_stdout(|out| write_csv(out, columns, values));
        }
        let column = |(index, name): (usize, &String)| {
            let cells = values.iter().skip(index).step_by(columns.len());
            (name.clone(), cells.map(f64::spell).collect::<Vec<_>>())
        };
        to_stdout(|out| {
            serde_json::Serializer::new(&mut *out)
                .collect_map(columns.iter().enumerate().map(column))?;
            writeln!(out)
        })
    }
}

pub(super) fn save_csv(
    path: &Path,
    kind: Kind,
    columns: &[impl AsRef<str>],
    values: &[f64],
) -> Result<(), Error> {
    let mut bytes = Vec::new();
    write_csv(&mut bytes, columns, values).map_err(|cause| Error::file(path, cause))?;
    write_atomically(path, kind, bytes, &Sources::default())
}

/// The columns' names are the command's own, so they need no quoting. Every digit is kept.
fn write_csv(out: &mut impl Write, columns: &[impl AsRef<str>], values: &[f64]) -> io::Result<()> {
    writeln!(out, "{}", columns.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(","))?;
    let mut digits = zmij::Buffer::new();
    for row in values.chunks(columns.len()) {
        for (left, (&value, name)) in (0..row.len()).rev().zip(row.iter().zip(columns)) {
            let text = digits.format(value);
            let text = if name.as_ref() == FLAG { text.trim_end_matches(".0") } else { text };
            out.write_all(text.as_bytes())?;
            out.write_all(if left == 0 { b"\n" } else { b"," })?;
        }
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

/// A flag that names an output, the kind of file that it writes, and its value.
pub(super) type OutputFlag<'a> = (&'static str, Kind, Option<&'a PathBuf>);

/// Refuses, before any work is done, flags whose files can't be written, or would replace an input,
/// a file of another kind or each other.
pub(super) fn check_outputs(
    outputs: &[OutputFlag],
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), Error> {
    let (sources, mut taken) = (Sources::new(inputs), Vec::new());
    for &(flag, kind, path) in outputs {
        let Some(path) = path else { continue };
        let refuse = |problem| Err(Error::setting(flag, format!("{} {problem}", path.display())));
        if let Some(objection) = sources.objection(path, kind) {
            return refuse(objection);
        }
        let path = &destination(path).map_err(|cause| Error::file(path, cause))?;
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let Ok(folder) = folder.unwrap_or(Path::new(".")).canonicalize() else {
            return refuse("is in a folder that doesn't exist");
        };
        let new = || folder.join(path.file_name().unwrap_or_default());
        let place = path.canonicalize().unwrap_or_else(|_| new());
        if let Some((other, _)) = taken.iter().find(|(_, other)| *other == place) {
            return refuse(&format!("would replace --{other}: choose another name"));
        }
        taken.push((flag, place));
    }
    Ok(())
}

/// Saves to `--out` if that was given, and says what was done with the `thing`.
pub(super) fn keep(
    out: Option<&PathBuf>,
    thing: &str,
    save: impl FnOnce(&Path) -> Result<(), Error>,
) -> Result<String, Error> {
    match out {
        Some(path) => save(path).map(|()| format!("Wrote {}.", path.display())),
        None => Ok(format!("Give --out to keep the {thing}.")),
    }
}
