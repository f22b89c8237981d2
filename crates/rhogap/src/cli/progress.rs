//! Progress bars.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::Progress;

const STEPS: u64 = 1000;
/// Work that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(300);

/// Runs `work` with a bar on standard error, if that is a terminal.
pub(super) fn with_bar<T>(label: &str, work: impl FnOnce(Progress) -> T) -> T {
    let template = format!("{label} {{bar:30}} {{percent:>3}}% {{elapsed}}");
    let style =
        ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let (bar, start) = (ProgressBar::new(STEPS).with_style(style), Instant::now());
    let result = work(&|share| {
        if start.elapsed() > PATIENCE {
            bar.set_position((share * STEPS as f64) as u64);
        }
        ControlFlow::Continue(())
    });
    bar.finish_and_clear();
    result
}
