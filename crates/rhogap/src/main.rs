//! The `rhogap` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    rhogap::cli::run(std::env::args_os()).into()
}
