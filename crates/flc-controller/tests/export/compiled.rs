//! Exported code as a process.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

use flc_controller::{
    Certificate, Code, ControlError, Controller, Feedback, Model, Scenario, Task, Tracking,
    Trajectory, simulate,
};
use numerics::{Plant, dot};
use tempfile::TempDir;

const STRICT: &str = "-Wall -Wextra -Werror -pedantic -Wshadow -Wconversion -Wdouble-promotion";

/// `cc`, or the commands that `RHOGAP_COMPILERS` lists between commas. The first one's code is run.
pub(crate) fn compilers() -> Vec<String> {
    let listed = std::env::var("RHOGAP_COMPILERS").unwrap_or("cc -std=c99 -O2".into());
    listed.split(',').map(Into::into).collect()
}

/// A folder with the program `driver`.
pub(crate) fn build(code: &Code, compiler: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    let driver = include_str!("driver.c");
    for (name, text) in
        [("controller.h", &*code.header), ("controller.c", &code.source), ("driver.c", driver)]
    {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let line = format!("{compiler} {STRICT} controller.c driver.c -lm -o driver");
    let words: Vec<&str> = line.split_whitespace().collect();
    let output = Command::new(words[0]).args(&words[1..]).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
    folder
}

/// The C, with the Rust law beside it on the same positions.
pub(crate) struct Shadowed<'a> {
    process: Child,
    _folder: TempDir,
    law: Controller<&'a Model>,
    inputs: Vec<f64>,
    /// Every flag that the C raised, and every one that the Rust law did.
    pub(crate) raised: [u8; 2],
    /// For each chain, the most by which the two inputs' effects on the model differed in a run.
    pub(crate) differences: Vec<f64>,
}

impl<'a> Shadowed<'a> {
    pub(crate) fn new(
        code: &Code,
        model: &'a Model,
        task: &Task,
        certificate: &Certificate,
    ) -> Self {
        let folder = build(code, &compilers()[0]);
        let mut driver = Command::new(folder.path().join("driver"));
        Self {
            process: driver.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap(),
            _folder: folder,
            law: Controller::certified(model, task, certificate).unwrap(),
            inputs: Vec::new(),
            raised: [0; 2],
            differences: vec![0.0; model.chains()],
        }
    }

    /// The inputs and the flags of the C, and then of the Rust law.
    pub(crate) fn step(&mut self, positions: &[f64]) -> [(Vec<f64>, u8); 2] {
        let bytes: Vec<u8> = positions.iter().flat_map(|x| x.to_ne_bytes()).collect();
        self.process.stdin.as_mut().unwrap().write_all(&bytes).unwrap();
        let mut reply = vec![0; bytes.len() + 8];
        self.process.stdout.as_mut().unwrap().read_exact(&mut reply).unwrap();
        let mut of_code: Vec<f64> =
            reply.as_chunks().0.iter().map(|&x| f64::from_ne_bytes(x)).collect();
        let flags = of_code.pop().unwrap() as u8;
        let (of_law, own_flags) = self.law.monitored_step(positions).unwrap();
        self.raised = [self.raised[0] | flags, self.raised[1] | own_flags.bits()];
        [(of_code, flags), (of_law.to_vec(), own_flags.bits())]
    }

    /// The C controls the plant, which the task's disturbance pushes outward.
    pub(crate) fn run(&mut self, plant: &dyn Plant, task: &Task) -> Trajectory {
        let outward = |_, r: &[f64], w: &mut [f64]| {
            w.iter_mut().zip(r).for_each(|(w, r)| *w = task.disturbance[0] * r.signum());
        };
        let scenario = Scenario {
            disturbance: Some(&outward),
            resolution: task.sensor_error.iter().map(|half| 2.0 * half).collect(),
            max_step: 1e-3,
            ..Scenario::new(task.duration, task.sampling)
        };
        simulate(plant, self, &scenario).unwrap()
    }
}

impl Feedback for Shadowed<'_> {
    fn law(&self) -> (&Model, &Tracking) {
        (self.law.model(), self.law.tracking())
    }

    fn input(&mut self, _: f64, x: &[f64]) -> Result<&[f64], ControlError> {
        let positions: Vec<f64> = x.iter().step_by(self.law.model().order()).copied().collect();
        let [(of_code, _), (of_law, _)] = self.step(&positions);
        let change: Vec<f64> = of_code.iter().zip(of_law).map(|(a, b)| a - b).collect();
        let mut means = vec![0.0; change.len() + 1];
        for (largest, posterior) in self.differences.iter_mut().zip(self.law.model().posteriors()) {
            posterior.means(x, &mut means)?;
            *largest = largest.max(dot(&means[1..], &change).abs());
        }
        if let Some(arm) = self.law.model().arm() {
            let mut change = change;
            arm.mean().divide_by_mass(&mut arm.mean().dynamics(), x, &mut change);
            let both = self.differences.iter_mut().zip(change);
            both.for_each(|(largest, change)| *largest = change.abs().max(*largest));
        }
        self.inputs = of_code;
        Ok(&self.inputs)
    }
}

impl Drop for Shadowed<'_> {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let status = self.process.wait().unwrap();
        assert!(status.success() || std::thread::panicking());
    }
}
