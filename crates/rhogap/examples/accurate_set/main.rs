//! The states from which a controller can stay for ever where the learned model is provably accurate.

#![expect(clippy::print_stdout, reason = "an example reports by printing")]

mod banded;

use banded::{ACCURACY, Banded};
use ldm::Threshold;

fn main() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let posterior = banded::learn()?;
    let ldm = Banded::new(&posterior, 0.01)?.solve()?;
    let area = ldm.admitted_volume(Threshold::from_energy(ACCURACY)?);
    println!("From an area of {area:.1}, the model's error can be kept under {ACCURACY} for ever.");

    let rollout = banded::roll_out(&posterior, &ldm, [0.0, 0.0], 2000)?;
    println!(
        "Pushed outward for {} steps, the true plant met an error of {:.2}, and the filter fell back {} times.",
        rollout.states.len(),
        rollout.model_error,
        rollout.fallbacks
    );
    Ok(())
}
