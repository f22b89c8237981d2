//! Reading within a limit, and writing all or nothing.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf, absolute};

use atomic_write_file::AtomicWriteFile;

use crate::error::Error;

pub(crate) fn read_limited(path: &Path, megabytes: u64) -> Result<Vec<u8>, Error> {
    let limit = megabytes << 20;
    let too_large = || Error::file(path, format!("the file is past the limit of {megabytes} MiB"));
    let failed = |cause| Error::file(path, cause);
    let file = File::open(path).map_err(failed)?;
    if file.metadata().map_err(failed)?.len() > limit {
        return Err(too_large());
    }
    // A pipe has no length to check beforehand.
    let mut bytes = Vec::new();
    file.take(limit + 1).read_to_end(&mut bytes).map_err(failed)?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// What an output holds. It may replace only an empty file, or one of its own kind.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    /// JSON with this name as its `format`.
    Json(&'static str),
    /// A report's page.
    #[cfg_attr(not(feature = "report"), expect(dead_code, reason = "only a report is a page"))]
    Page,
    /// An exported header or source.
    Code,
    /// An exported FMU.
    Fmu,
    /// CSV with these groups of columns. `x#` stands for `x1`, `x2` and so on, or `x_1`.
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command writes CSV"))]
    Table(&'static [&'static str]),
}

impl Kind {
    pub(crate) const MODEL: Self = Self::Json("rhogap-model");
    pub(crate) const CERTIFICATE: Self = Self::Json("rhogap-certificate");
    pub(crate) const LDM: Self = Self::Json("rhogap-ldm");
    /// Every kind shows itself within this many bytes.
    const HEAD_BYTES: u64 = 1 << 16;

    fn may_replace(self, path: &Path) -> io::Result<bool> {
        let mut head = Vec::new();
        File::open(path)?.take(Self::HEAD_BYTES).read_to_end(&mut head)?;
        let head = String::from_utf8_lossy(&head);
        let Some(first_line) = head.lines().next() else { return Ok(true) };
        Ok(match self {
            Self::Json(format) => {
                head.starts_with('{') && {
                    // An arm's model has a format of its own, but is a model all the same.
                    let names = [format!("\"{format}\""), format!("\"{format}-arm\"")];
                    names.iter().any(|name| head.contains(name))
                }
            }
            Self::Page => head.starts_with("<!DOCTYPE html>") && head.contains("<title>rhogap: "),
            Self::Code => head.starts_with(flc_controller::Code::MARK),
            Self::Fmu => head.starts_with("PK") && head.contains("generationTool=\"rhogap "),
            Self::Table(groups) => {
                let group = |name: &str| match name.find(|c: char| c.is_ascii_digit() || c == '_') {
                    Some(end) => format!("{}#", &name[..end]),
                    None => name.to_owned(),
                };
                let mut found: Vec<_> = first_line.split(',').map(group).collect();
                found.dedup();
                found == groups
            }
        })
    }
}

/// The files that something was made from, which writing it must not replace.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sources(Vec<PathBuf>);

impl Sources {
    pub(crate) fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self(paths.into_iter().filter_map(|path| absolute(path).ok()).collect())
    }

    pub(crate) fn with(&self, others: &Self) -> Self {
        Self([&self.0[..], &others.0].concat())
    }

    pub(crate) fn into_paths(self) -> Vec<PathBuf> {
        self.0
    }

    /// Why a file of this `kind` must not be written to `path`, to follow its name.
    pub(crate) fn objection(&self, path: &Path, kind: Kind) -> Option<&'static str> {
        // Comparing opens both files, which a named pipe would not survive.
        let is_it = |source: &PathBuf| {
            source.is_file() && same_file::is_same_file(source, path).unwrap_or(false)
        };
        if !path.exists() {
            None
        } else if !path.is_file() {
            Some("is not an ordinary file")
        } else if self.0.iter().any(is_it) {
            Some("is one of the inputs: choose another name")
        } else {
            match kind.may_replace(path) {
                Ok(true) => None,
                Ok(false) => Some("holds another kind of file: choose another name, or delete it"),
                Err(_) => Some("exists and can't be read: choose another name, or delete it"),
            }
        }
    }
}

/// Where `path` leads through any links, whether or not a file is there yet.
pub(crate) fn destination(path: &Path) -> io::Result<PathBuf> {
    // This fails if the links form a circle.
    path.try_exists()?;
    let mut place = path.to_owned();
    while place.is_symlink() {
        place.set_file_name(place.read_link()?);
    }
    Ok(place)
}

/// Leaves either the old file or the whole new one. A link is followed.
pub(crate) fn write_atomically(
    path: &Path,
    kind: Kind,
    contents: impl AsRef<[u8]>,
    sources: &Sources,
) -> Result<(), Error> {
    if let Some(objection) = sources.objection(path, kind) {
        return Err(Error::file(path, format!("this {objection}")));
    }
    let write = || {
        let mut file = AtomicWriteFile::open(destination(path)?)?;
        file.write_all(contents.as_ref())?;
        file.commit()
    };
    write().map_err(|cause| Error::file(path, cause))
}
