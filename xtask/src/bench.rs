//! `cargo xtask bench`: installs the Python peers, and runs the project in `xtask/bench`.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

pub(crate) fn run(root: &Path, arguments: &[OsString]) -> Result<ExitCode> {
    let (project, home) = (root.join("xtask/bench"), root.join("target/bench"));
    let environment = home.join("venv");
    install(&project.join("requirements.txt"), &environment)?;
    let target = env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| home.join("build").into());
    let status = crate::cargo::command(&project, "run")
        .args(["--release", "--"])
        .args(arguments)
        .env("CARGO_TARGET_DIR", target)
        .env("BENCH_PYTHON", environment.join("bin/python"))
        .status()
        .context("can't run cargo")?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Makes a virtual environment, unless one with these requirements is there.
fn install(requirements: &Path, environment: &Path) -> Result<()> {
    let installed = environment.join("requirements.txt");
    if fs::read(&installed).ok() == Some(fs::read(requirements)?) {
        return Ok(());
    }
    let mut create = Command::new("python3");
    create.args(["-m", "venv"]).arg(environment);
    let mut fill = Command::new(environment.join("bin/python"));
    fill.args(["-m", "pip", "install", "--quiet", "--requirement"]).arg(requirements);
    eprintln!("Installing the Python peers in {}", environment.display());
    for mut command in [create, fill] {
        let status = command.status().with_context(|| format!("can't run {command:?}"))?;
        ensure!(status.success(), "{command:?} failed");
    }
    fs::copy(requirements, installed)?;
    Ok(())
}
