//! Running cargo from a task.

use std::path::Path;
use std::process::Command;

/// A cargo command for the workspace at `root`. It runs in the user's own folder.
pub(crate) fn command(root: &Path, subcommand: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.arg(subcommand).arg("--manifest-path").arg(root.join("Cargo.toml"));
    command
}
