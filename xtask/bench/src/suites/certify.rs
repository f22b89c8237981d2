//! `rhogap certify`, from the unbalanced disk's raw log to the report.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::ensure;

use crate::page::Outcome;
use crate::product;
use crate::python::Python;
use crate::table::{duration, markdown, verdict};
use crate::timing::time;

const FLAGS: &str = "--position th --input u --dt 0.025 --reference 0.3*sin(pi*t) --duration 4 \
                     --gain 30 --lambda 30 --rigid-below 200";

pub fn run(_: &mut Python) -> Outcome {
    let Some(data) = env::var_os("RHOGAP_DATA") else { return Ok(None) };
    let folder = tempfile::tempdir()?;
    let mut command = Command::new(product::build(&["rhogap"])?.join("rhogap"));
    command.arg("certify").arg(Path::new(&data).join("unbalanced_disk/disk.csv"));
    command.args(FLAGS.split(' ')).arg("--report").arg(folder.path().join("report.html"));
    let timed = time(|| {
        let output = command.output()?;
        let [out, err] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
        ensure!(output.status.success(), "not certified: {out}{err}");
        Ok(())
    })?;
    let work = "From the raw log to the certificate and its report".into();
    let line = [work, duration(timed.seconds), verdict("Under 2 s", timed.seconds < 2.0)];
    Ok(Some(markdown(["Work", "rhogap", "Goal"], [line]).into()))
}
