//! One rule for timing everything. python/worker.py follows it too.

use std::hint::black_box;
use std::sync::LazyLock;
use std::time::Instant;

use anyhow::Result;

/// Work is repeated for this many seconds.
pub const BUDGET: f64 = 0.25;
/// Longer work is run this often, unless that takes more than [`PATIENCE`] seconds.
pub const RUNS: usize = 5;
pub const PATIENCE: f64 = 2.0;
/// Work that takes fewer seconds than this is timed in batches.
pub const SHORTEST: f64 = 2e-4;

/// On one thread the clock is the processor's, which other programs hardly disturb.
pub fn counts_cpu_time() -> bool {
    rayon::current_num_threads() == 1
}

/// The seconds since some fixed instant. CPU time includes that of the commands that have ended.
pub fn now() -> f64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    if !counts_cpu_time() {
        return START.elapsed().as_secs_f64();
    }
    // SAFETY: both structures are plain numbers, which the calls fill in.
    let (own, commands) = unsafe {
        let (mut own, mut commands): (libc::timespec, libc::rusage) = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut own);
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut commands);
        (own, [commands.ru_utime, commands.ru_stime])
    };
    let commands = commands.map(|time| time.tv_sec as f64 + 1e-6 * time.tv_usec as f64);
    own.tv_sec as f64 + 1e-9 * own.tv_nsec as f64 + commands[0] + commands[1]
}

/// The best time of some work, and its answer.
#[derive(Clone)]
pub struct Timed<T = Vec<f64>> {
    pub seconds: f64,
    pub answer: T,
}

impl<T> Timed<T> {
    /// Converts the answer, off the clock.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Timed<U> {
        Timed { seconds: self.seconds, answer: convert(self.answer) }
    }

    /// The time of one of `count` steps.
    pub fn each_of(self, count: usize) -> Self {
        Self { seconds: self.seconds / count as f64, ..self }
    }
}

pub fn time<T>(mut work: impl FnMut() -> Result<T>) -> Result<Timed<T>> {
    time_from(|| Ok(()), |()| work())
}

/// Times work that uses up its input. Making and dropping the input is off the clock.
pub fn time_from<S, T>(
    mut prepare: impl FnMut() -> Result<S>,
    mut work: impl FnMut(&mut S) -> Result<T>,
) -> Result<Timed<T>> {
    let (began, mut input) = (now(), prepare()?);
    let start = now();
    let answer = work(&mut input)?;
    let (mut seconds, mut runs) = (now() - start, 1);
    while now() - began < if runs < RUNS { PATIENCE } else { BUDGET } {
        let batch = ((SHORTEST / seconds) as usize).clamp(1, 10_000);
        let mut inputs = (0..batch).map(|_| prepare()).collect::<Result<Vec<_>>>()?;
        let start = now();
        for input in &mut inputs {
            black_box(work(black_box(input))?);
        }
        seconds = seconds.min((now() - start) / batch as f64);
        runs += 1;
    }
    Ok(Timed { seconds, answer })
}
