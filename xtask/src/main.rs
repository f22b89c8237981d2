//! The workspace's own tasks.

#![expect(clippy::print_stdout, clippy::print_stderr, reason = "a command reports by printing")]

mod bench;
mod cargo;
mod circles;
mod mujoco;
mod names;
mod reproduce;
mod tidy;

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;

const USAGE: &str = "\
Usage: cargo xtask COMMAND

Commands:
  bench [FILTER] [--write]                Time rhogap beside its peers, for docs/performance.md
  mujoco [CARGO ARGUMENTS]                Fetch MuJoCo for the feature `hopper`, and run cargo with it
  tidy                                    Check the workspace's layout, dependencies, imports and links
  reproduce [NAME] [--out DIR] [--quick]  Regenerate the figures and tables";

fn main() -> Result<ExitCode> {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    match arguments.as_slice() {
        [command] if command == "tidy" => tidy::run(&root),
        [command, rest @ ..] if command == "reproduce" => reproduce::run(&root, rest),
        [command, rest @ ..] if command == "bench" => bench::run(&root, rest),
        [command, rest @ ..] if command == "mujoco" => mujoco::run(&root, rest),
        [flag] if flag == "--help" || flag == "-h" => {
            println!("{USAGE}");
            Ok(ExitCode::SUCCESS)
        }
        _ => {
            eprintln!("{USAGE}");
            Ok(ExitCode::from(2))
        }
    }
}
