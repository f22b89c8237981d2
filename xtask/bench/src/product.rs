//! The command and the Python package, built for release.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::repository::in_repository;

/// Builds the named packages, and gives the folder that holds them.
pub fn build(packages: &[&str]) -> Result<PathBuf> {
    let built = Command::new(env!("CARGO"))
        .args(["build", "--release"])
        .args(packages.iter().flat_map(|package| ["--package", package]))
        .arg("--manifest-path")
        .arg(in_repository("Cargo.toml"))
        .status()?;
    ensure!(built.success(), "can't build rhogap");
    let target = env::var_os("CARGO_TARGET_DIR").context("run this by `cargo xtask bench`")?;
    Ok(Path::new(&target).join("release"))
}

/// A folder from which `rhogap` can be imported, given what [`build`] gave.
pub fn package(built: &Path) -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    let source = in_repository("crates/python/python/rhogap");
    ensure!(Command::new("cp").arg("-R").arg(source).arg(folder.path()).status()?.success());
    fs::copy(built.join("librhogap_python.so"), folder.path().join("rhogap/_native.abi3.so"))?;
    Ok(folder)
}
