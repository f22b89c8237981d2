//! Saving and loading. A file is a signature, a format version, a checksum and a postcard body.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use serde::{Deserialize, Serialize};

use super::axis::Axis;
use super::partition::Partition;
use super::solution::{GridLdm, Method, Table};
use super::{Grid, combinations};
use crate::error::Error;

const SIGNATURE: &[u8; 8] = b"grid-ldm";
const VERSION: u32 = 1;
/// Enough for the signature, the version, the checksum and a [`Head`] with the most axes.
const HEAD_BYTES: u64 = 4096;

/// The start of a [`Body`], with the number of its splits.
type Head = (Method, Vec<Axis>, Vec<Axis>, u32, usize);

#[derive(Serialize, Deserialize)]
struct Body<'a> {
    method: Method,
    states: Cow<'a, [Axis]>,
    actions: Cow<'a, [Axis]>,
    depth: u32,
    splits: Cow<'a, [u32]>,
    table: Cow<'a, Table>,
}

impl GridLdm {
    /// Writes the solution atomically, in about eight bytes per pair. A link is followed.
    /// A file of another kind is never replaced.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let body = Body {
            method: self.method,
            states: Cow::Borrowed(&self.grid.states),
            actions: Cow::Borrowed(&self.grid.actions),
            depth: self.partition.depth,
            splits: Cow::Borrowed(&self.partition.history),
            table: Cow::Borrowed(&self.table),
        };
        let write = || {
            let body = postcard::to_stdvec(&body).map_err(io::Error::other)?;
            let mut file = AtomicWriteFile::open(destination(path.as_ref())?)?;
            for part in [&SIGNATURE[..], &VERSION.to_le_bytes(), &checksum(&body), &body] {
                file.write_all(part)?;
            }
            file.commit()
        };
        write().map_err(|source| Error::Io { path: path.as_ref().into(), source })
    }

    /// Reads a solution back. Filtering with it needs neither the density nor the dynamics.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let unreadable = |source| Error::Io { path: path.into(), source };
        let unusable = |reason| Error::File { path: path.into(), reason };
        let mut file = File::open(path).map_err(unreadable)?;
        let mut start = Vec::new();
        (&mut file).take(HEAD_BYTES).read_to_end(&mut start).map_err(unreadable)?;
        let rest = start.strip_prefix(SIGNATURE).ok_or(unusable("it is another kind of file"))?;
        let rest = rest.strip_prefix(&VERSION.to_le_bytes());
        let rest = rest.ok_or(unusable("its format version is not 1; solve and save it again"))?;
        let damaged = || unusable("it is damaged or cut short");
        let (sum, rest) = rest.split_first_chunk().ok_or_else(damaged)?;

        // The head says how long the file must be, so one of another length needn't be read.
        let ((_, states, actions, _, splits), _): (Head, _) =
            postcard::take_from_bytes(rest).map_err(|_| damaged())?;
        let cells = cell_count(&states, splits);
        let least = 8.0 * cells * combinations(&actions);
        let most = least + 10.0 * cells + HEAD_BYTES as f64;
        let metadata = file.metadata().map_err(unreadable)?;
        if metadata.is_file() && !(least..=most).contains(&(metadata.len() as f64)) {
            return Err(damaged());
        }
        let mut body = rest.to_vec();
        file.take(most as u64).read_to_end(&mut body).map_err(unreadable)?;
        // A flipped bit in the table would be a false guarantee that no other check could see.
        if *sum != checksum(&body) {
            return Err(damaged());
        }
        let solution = postcard::from_bytes(&body).ok().and_then(rebuild);
        solution.ok_or(unusable("its contents don't fit together"))
    }
}

/// Where `path` leads through any links, if a solution may be written there.
fn destination(path: &Path) -> io::Result<PathBuf> {
    let is_ours = || {
        let mut start = Vec::new();
        File::open(path)?.take(SIGNATURE.len() as u64).read_to_end(&mut start)?;
        io::Result::Ok(start.is_empty() || start == SIGNATURE)
    };
    // Asking whether it exists also fails if the links form a circle.
    if path.try_exists()? && !(path.is_file() && is_ours()?) {
        let problem = "this holds another kind of file: choose another name, or delete it";
        return Err(io::Error::new(io::ErrorKind::AlreadyExists, problem));
    }
    let mut place = path.to_owned();
    while place.is_symlink() {
        place.set_file_name(place.read_link()?);
    }
    Ok(place)
}

fn checksum(body: &[u8]) -> [u8; 4] {
    crc32fast::hash(body).to_le_bytes()
}

fn cell_count(states: &[Axis], splits: usize) -> f64 {
    combinations(states) + splits as f64 * ((states.len() as f64).exp2() - 1.0)
}

fn rebuild(body: Body) -> Option<GridLdm> {
    let Body { method, states, actions, depth, splits, table } = body;
    let grid = Grid::with_memory_limit(&states, &actions, u64::MAX).ok()?;
    // Sizes are checked against what the file holds before anything is built from them.
    let cells = cell_count(&states, splits.len());
    let consistent = cells == table.fallbacks.len() as f64
        && cells * combinations(&actions) == table.values.len() as f64
        && table.fallbacks.iter().all(|&action| (action as usize) < grid.action_count())
        && !table.values.iter().any(|value| value.is_nan());
    consistent.then_some(())?;
    let mut partition = Partition::new(&states, depth).ok()?;
    for &cell in splits.iter() {
        partition.can_split(cell as usize).then(|| partition.split(cell as usize))?;
    }
    Some(GridLdm::new(method, &grid, partition, table.into_owned()))
}
