//! The command, run as a user runs it.

mod advice;
mod arm;
mod chains;
mod check;
mod cortex;
mod crates;
mod export;
mod faults;
mod jobs;
mod ldm;
mod logs;
mod manual;
mod measured;
mod misuse;
#[cfg(unix)]
mod writes;

use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{fixture, reference};

const TABLE: &str = "samples.csv --state x1,x2 --input u --target y --prior-g 20";
const PAPER_TASK: &str = "--reference 2*sin(t) --duration 6 --lambda 1 --bound union";

/// A folder with copies of the fixtures, in which commands run.
struct Folder(TempDir);

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        let files = ["samples.csv", "posterior.csv", "hyperparameters.json"].map(reference);
        for file in files.into_iter().chain([fixture("model-v1.json")]) {
            std::fs::copy(&file, folder.0.path().join(file.file_name().unwrap())).unwrap();
        }
        folder
    }

    /// Also holds `paper.json`, the paper's model.
    fn with_paper_model() -> Self {
        let folder = Self::new();
        folder.json(
            &format!("fit {TABLE} --hyperparameters hyperparameters.json --out paper.json"),
            0,
        );
        folder
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rhogap"));
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command
    }

    fn run(&self, line: &str) -> Outcome {
        let output = self.command(line).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let status = output.status.code().unwrap();
        Outcome { status, stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    fn json(&self, line: &str, status: i32) -> Value {
        let outcome = self.run(&format!("{line} --json"));
        assert_eq!(outcome.status, status, "{line}\n{}{}", outcome.stdout, outcome.stderr);
        serde_json::from_str(&outcome.stdout).unwrap()
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, contents: &str) {
        std::fs::write(self.0.path().join(name), contents).unwrap();
    }
}

fn number(object: &Value, pointer: &str) -> f64 {
    object.pointer(pointer).and_then(Value::as_f64).unwrap_or_else(|| panic!("{pointer}: {object}"))
}

fn reason(object: &Value) -> &str {
    object["reason"].as_str().unwrap()
}
