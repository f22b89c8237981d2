//! What every kind of model file shares: a named format, a version and limits.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::files::{Kind, Sources, read_limited, write_atomically};

const MAX_MEGABYTES: u64 = 256;
/// Each takes many times its bytes in memory. A real file has a few thousand at the most.
const MAX_LISTS_AND_STRINGS: usize = 1_000_000;

/// One kind of JSON file.
pub(crate) struct Format {
    pub(crate) name: &'static str,
    /// The one that is written. Every earlier one is read too.
    pub(crate) version: u32,
    /// More than this release can write within the limit on bytes.
    pub(crate) max_numbers: usize,
}

/// Read first, so that another format or version is named as such.
#[derive(Deserialize)]
struct Header {
    format: Option<String>,
    version: Option<u32>,
}

#[derive(Serialize)]
struct Headed<T> {
    format: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<u32>,
    #[serde(flatten)]
    body: T,
}

impl<T: Serialize> Headed<T> {
    fn print(&self) -> Result<String, Error> {
        serde_json::to_string(self).map(|json| json + "\n").map_err(damaged)
    }
}

impl Format {
    pub(crate) fn print(&self, body: impl Serialize) -> Result<String, Error> {
        Headed { format: self.name, version: Some(self.version), body }.print()
    }

    /// For a body that has the key `version` itself.
    pub(crate) fn print_versioned(&self, body: impl Serialize) -> Result<String, Error> {
        Headed { format: self.name, version: None, body }.print()
    }

    /// Whether the JSON names this format.
    pub(crate) fn is_of(&self, json: &[u8]) -> bool {
        let header = serde_json::from_slice::<Header>(json);
        header.is_ok_and(|header| header.format.as_deref() == Some(self.name))
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self, json: &[u8]) -> Result<T, Error> {
        let Self { name, version, max_numbers } = *self;
        let header: Header = serde_json::from_slice(json).map_err(damaged)?;
        require(header.format.as_deref() == Some(name), format!("`format` is not \"{name}\""))?;
        let found = header.version.unwrap_or(0);
        let unknown = format!("its version is {found}, and the latest known is {version}");
        require((1..=version).contains(&found), unknown)?;

        let (mut openings, mut commas) = (0, 0);
        for byte in json {
            openings += usize::from(matches!(byte, b'[' | b'{' | b'"'));
            commas += usize::from(*byte == b',');
        }
        require(openings <= MAX_LISTS_AND_STRINGS, "it has far too many lists and strings")?;
        require(commas <= max_numbers, format!("it is past the limit of {max_numbers} numbers"))?;
        serde_json::from_slice(json).map_err(damaged)
    }
}

pub(crate) fn load<T>(path: &Path, parse: fn(Vec<u8>) -> Result<T, Error>) -> Result<T, Error> {
    parse(read_limited(path, MAX_MEGABYTES)?).map_err(|cause| Error::file(path, cause))
}

/// Refuses a file that couldn't be read back.
pub(crate) fn save(path: &Path, kind: Kind, json: String, sources: &Sources) -> Result<(), Error> {
    if json.len() as u64 > MAX_MEGABYTES << 20 {
        let problem =
            format!("the model is past the limit of {MAX_MEGABYTES} MiB: fit a smaller one");
        return Err(Error::file(path, problem));
    }
    write_atomically(path, kind, json, sources)
}

pub(crate) fn require(holds: bool, problem: impl ToString) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(damaged(problem)) }
}

pub(crate) fn damaged(cause: impl ToString) -> Error {
    Error::Model(cause.to_string())
}
