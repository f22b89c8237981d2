//! Time and memory at 10⁶ rows, with two states and one input.

use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use gp_core::{FitOptions, Posterior, fit, unobserved};

use crate::data::{self, Case};
use crate::page::Outcome;
use crate::python::Python;
use crate::table::{duration, markdown, times, verdict};
use crate::timing::time_from;

/// Makes this program measure the memory, in a process that has done nothing else.
pub const MEMORY_FLAG: &str = "--peak-memory";

const MILLION: usize = 1_000_000;

type Work = fn(Case) -> Result<Posterior>;

const WORK: [(&str, Work); 2] = [
    ("Factorise", |case| Ok(Posterior::new(case.prior()?, case.rows)?)),
    ("Fit, with the defaults", |case| Ok(fit(case.rows, &FitOptions::default(), &unobserved)?)),
];

pub fn run(_: &mut Python) -> Outcome {
    let cases = [Case::cube(MILLION / 10, 2, 1)?, Case::cube(MILLION, 2, 1)?];
    let mut lines = Vec::new();
    for (name, work) in WORK {
        let [tenth, all] = cases.each_ref().map(|case| {
            time_from(|| Ok(Some(case.clone())), |case| work(case.take().context("used twice")?))
        });
        let (tenth, all) = (tenth?, all?);
        ensure!(all.answer.omitted_rows() == 0, "{name}: rows were left out");
        let growth = all.seconds / tenth.seconds;
        lines.push([
            name.into(),
            data::factor(&all.answer),
            duration(tenth.seconds),
            duration(all.seconds),
            times(growth),
            verdict("13× at most", growth <= 13.0),
        ]);
    }
    let child = Command::new(env::current_exe()?).arg(MEMORY_FLAG).output()?;
    ensure!(child.status.success(), "{}", String::from_utf8_lossy(&child.stderr));
    let megabytes: f64 = String::from_utf8(child.stdout)?.trim().parse()?;
    let table = markdown(["Work", "Factor", "10⁵ rows", "10⁶ rows", "Growth", "Goal"], lines);
    let goal = verdict("under 300 MB", megabytes < 300.0);
    let memory = format!("A process that does both on 10⁶ rows peaks at {megabytes:.0} MB");
    Ok(Some(format!("{table}\n\n{memory} beyond its data (goal {goal}).").into()))
}

/// Prints the largest resident size that Linux saw, less the rows', in megabytes.
pub fn print_peak_memory() -> Result<()> {
    for (_, work) in WORK {
        work(Case::cube(MILLION, 2, 1)?)?;
    }
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    let bytes = 1024.0 * peak.context("no VmHWM")?.trim().parse::<f64>()?;
    println!("{}", (bytes - (4 * size_of::<f64>() * MILLION) as f64) / 1e6);
    Ok(())
}
