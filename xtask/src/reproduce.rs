//! `cargo xtask reproduce`: runs the `experiments` binary, which reads the arguments.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};

pub(crate) fn run(root: &Path, arguments: &[OsString]) -> Result<ExitCode> {
    let status = crate::cargo(root, "run")
        .args(["--release", "--package", "experiments", "--"])
        .args(arguments)
        .status()
        .context("can't run cargo")?;
    Ok(status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, Into::into))
}
