//! rhogap's benchmarks, beside its peers. `cargo xtask bench` runs them.

mod data;
mod page;
mod peers;
mod product;
mod python;
mod repository;
mod suites;
mod table;
mod timing;

use std::env;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, bail};

use python::Python;
use suites::SUITES;

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (filter, write) = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] | ["--write"] => ("", true),
        [suites::MEMORY_FLAG] => return suites::print_peak_memory().map(|()| ExitCode::SUCCESS),
        [filter] => (filter, false),
        [filter, "--write"] | ["--write", filter] => (filter, true),
        _ => bail!("usage: cargo xtask bench [FILTER] [--write]"),
    };
    let chosen: Vec<_> = SUITES.iter().filter(|(name, _)| name.contains(filter)).collect();
    if chosen.is_empty() {
        let names: Vec<_> = SUITES.iter().map(|(name, _)| *name).collect();
        bail!("no suite matches {filter:?}; there are {}", names.join(", "));
    }

    let mut python = Python::start()?;
    let hardware = page::hardware(python.blas())?;
    println!("{hardware}");
    if write {
        page::write("hardware", &hardware.into())?;
    }
    let mut outcome = ExitCode::SUCCESS;
    for (name, suite) in chosen {
        let start = Instant::now();
        match suite(&mut python) {
            Ok(Some(section)) => {
                println!("\n## {name} ({:.0?})\n\n{}", start.elapsed(), section.markdown);
                if write {
                    page::write(name, &section)?;
                }
            }
            Ok(None) => println!("\n## {name} (skipped)"),
            Err(error) => {
                eprintln!("\n## {name} failed: {error:#}");
                outcome = ExitCode::FAILURE;
            }
        }
    }
    Ok(outcome)
}
