//! Running the jobs of the folder `python` in one long-lived interpreter.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value, json};

use crate::repository::in_repository;
use crate::timing::{BUDGET, PATIENCE, RUNS, SHORTEST, Timed};

/// An argument of a job.
#[derive(Clone)]
pub enum Argument<'a> {
    Value(Value),
    /// Row-major numbers, and their shape.
    Array(&'a [f64], Vec<usize>),
}

impl<'a> Argument<'a> {
    pub fn matrix(values: &'a [f64], columns: usize) -> Self {
        Self::Array(values, vec![values.len() / columns, columns])
    }
}

pub struct Python {
    process: Child,
    replies: BufReader<ChildStdout>,
    blas: String,
}

impl Python {
    pub fn start() -> Result<Self> {
        let python = env::var_os("BENCH_PYTHON").context("run this by `cargo xtask bench`")?;
        let mut process = Command::new(python)
            .arg(in_repository("xtask/bench/python/worker.py"))
            // These would keep OpenBLAS from choosing its fastest kernels.
            .env_remove("OPENBLAS_CORETYPE")
            .env_remove("OPENBLAS_L2_SIZE")
            .env("OMP_NUM_THREADS", rayon::current_num_threads().to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let replies = BufReader::new(process.stdout.take().context("Python has no output")?);
        let mut python = Self { process, replies, blas: String::new() };
        python.blas = python.reply()?["blas"].as_str().unwrap_or_default().into();
        Ok(python)
    }

    /// The library and the kernels under NumPy.
    pub fn blas(&self) -> &str {
        &self.blas
    }

    /// Times `job`, which is "module.function".
    pub fn time(&mut self, job: &str, arguments: &[(&str, Argument)]) -> Result<Timed> {
        let folder = tempfile::tempdir()?;
        let (mut values, mut arrays) = (Map::new(), Map::new());
        for (name, argument) in arguments {
            match argument {
                Argument::Value(value) => values.insert(name.to_string(), value.clone()),
                Argument::Array(numbers, shape) => {
                    let path = folder.path().join(name);
                    let bytes: Vec<u8> = numbers.iter().flat_map(|x| x.to_le_bytes()).collect();
                    fs::write(&path, bytes)?;
                    arrays.insert(name.to_string(), json!([path, shape]))
                }
            };
        }
        let answer = folder.path().join("answer.f64");
        let request = json!({
            "job": job, "values": values, "arrays": arrays, "answer": answer,
            "rule": { "budget": BUDGET, "runs": RUNS, "patience": PATIENCE, "shortest": SHORTEST },
        });
        writeln!(self.process.stdin.as_mut().context("Python has no input")?, "{request}")?;
        let reply = self.reply()?;
        let Some(seconds) = reply["seconds"].as_f64() else {
            bail!("{job} failed:\n{}", reply["error"].as_str().unwrap_or_default());
        };
        // OpenBLAS's threads spin for a while, and would take cores from whatever is timed next.
        thread::sleep(Duration::from_millis(100));
        let bytes = fs::read(answer)?;
        let answer = bytes.as_chunks().0.iter().map(|bytes| f64::from_le_bytes(*bytes)).collect();
        Ok(Timed { seconds, answer })
    }

    fn reply(&mut self) -> Result<Value> {
        let mut line = String::new();
        if self.replies.read_line(&mut line)? == 0 {
            bail!("Python stopped with {}", self.process.wait()?);
        }
        Ok(serde_json::from_str(&line)?)
    }
}
