//! `cargo xtask mujoco`: fetches the MuJoCo library and Gymnasium's models, and runs cargo with them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

const WHEELS: &str = "xtask/mujoco.txt";
const FOLDER: &str = "target/mujoco";
/// What the linker and the loader call the library, and the models, with their places in the wheels.
const FILES: [(&str, &str); 5] = [
    ("libmujoco.so", "mujoco/libmujoco.so.3.17.0"),
    ("libmujoco.so.3.17.0", "mujoco/libmujoco.so.3.17.0"),
    ("hopper.xml", "gymnasium/envs/mujoco/assets/hopper.xml"),
    ("inverted_pendulum.xml", "gymnasium/envs/mujoco/assets/inverted_pendulum.xml"),
    ("inverted_double_pendulum.xml", "gymnasium/envs/mujoco/assets/inverted_double_pendulum.xml"),
];

pub(crate) fn run(root: &Path, arguments: &[OsString]) -> Result<ExitCode> {
    let Some((subcommand, rest)) = arguments.split_first() else {
        println!("{}", fetch(root)?.display());
        return Ok(ExitCode::SUCCESS);
    };
    let mut cargo = crate::cargo::command(root, &subcommand.to_string_lossy());
    provide(root, &mut cargo)?;
    let status = cargo.args(rest).status().context("can't run cargo")?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub(crate) fn is_fetched(root: &Path) -> bool {
    let [pinned, fetched] = [root.join(WHEELS), root.join(FOLDER).join("wheels.txt")].map(fs::read);
    pinned.is_ok_and(|pinned| fetched.is_ok_and(|fetched| fetched == pinned))
        && FILES.iter().all(|(name, _)| root.join(FOLDER).join(name).exists())
}

/// Lets `cargo` build and run the feature `hopper`.
pub(crate) fn provide(root: &Path, cargo: &mut Command) -> Result<()> {
    let folder = fetch(root)?;
    let others = env::var_os("LD_LIBRARY_PATH").filter(|others| !others.is_empty());
    let search = std::iter::once(folder.clone()).chain(others.iter().flat_map(env::split_paths));
    cargo.env("LD_LIBRARY_PATH", env::join_paths(search)?).env("MUJOCO_DYNAMIC_LINK_DIR", folder);
    Ok(())
}

fn fetch(root: &Path) -> Result<PathBuf> {
    let folder = root.join(FOLDER);
    if !is_fetched(root) {
        let supported = cfg!(all(target_os = "linux", target_arch = "x86_64"));
        ensure!(supported, "the pinned MuJoCo library is for Linux on x86-64");
        eprintln!("Fetching MuJoCo and Gymnasium's models with pip");
        let wheels = folder.join("wheels");
        let mut pip = Command::new("python3");
        // No Python code from the wheels is run, so the interpreter's own version doesn't matter.
        pip.args(["-m", "pip", "install", "--quiet", "--upgrade", "--no-deps", "--no-compile"])
            .args([
                "--only-binary=:all:",
                "--python-version=3.11",
                "--platform=manylinux_2_28_x86_64",
            ])
            .args(["--require-hashes", "--requirement"])
            .arg(root.join(WHEELS))
            .arg("--target")
            .arg(&wheels);
        ensure!(pip.status().context("can't run python3")?.success(), "{pip:?} failed");
        for (name, place) in FILES {
            fs::copy(wheels.join(place), folder.join(name))
                .with_context(|| format!("can't copy {place}"))?;
        }
        fs::remove_dir_all(wheels)?;
        fs::copy(root.join(WHEELS), folder.join("wheels.txt"))?;
    }
    Ok(folder.canonicalize()?)
}
