//! Where the repository is.

use std::path::{Path, PathBuf};

/// A path in rhogap's repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}
