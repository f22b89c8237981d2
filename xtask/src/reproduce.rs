//! `cargo xtask reproduce`: runs the `experiments` binary, which reads the arguments.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::mujoco;

pub(crate) fn run(root: &Path, arguments: &[OsString]) -> Result<ExitCode> {
    let mut cargo = crate::cargo::command(root, "run");
    let needs_hopper = |name: &OsString| {
        ["ldm-control", "ldm-filter", "hopper-pilot"].iter().any(|known| name == known)
    };
    if mujoco::is_fetched(root) || arguments.iter().any(needs_hopper) {
        mujoco::provide(root, cargo.arg("--features=hopper"))?;
    }
    let status = cargo
        .args(["--release", "--package", "experiments", "--"])
        .args(arguments)
        .status()
        .context("can't run cargo")?;
    Ok(status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, Into::into))
}
