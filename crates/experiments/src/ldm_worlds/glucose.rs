//! Glucose: bring it down after a meal, without hypoglycaemia. For research only.

use ldm::learned::{Ending, MpcOptions, Task};
use plants::Patient;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::world::{Pilot, Planned, World, normal};

/// Each action is held for this many minutes.
const HOLD: usize = 3;
/// Below this many mg/dL, the episode has failed.
const HYPOGLYCAEMIA: f64 = 70.0;
/// The pump's highest rate, in U/min.
const HIGHEST_RATE: f64 = 0.3;
/// The sensor's reading, the patient's other twelve compartments, and the meal's size.
const STATES: usize = 14;

#[derive(Default)]
pub(crate) struct AfterMeal {
    patient: Patient,
    grams: f64,
    minutes: usize,
}

impl World for AfterMeal {
    const NAME: &str = "glucose";
    const ACTIONS: usize = 1;
    const STEPS: usize = 160;

    /// Starts when the meal has been eaten.
    fn restart(&mut self, rng: &mut ChaCha8Rng) {
        *self = Self { grams: rng.random_range(40.0..100.0), ..Self::default() };
        self.patient.serve(self.grams);
        (0..20).for_each(|_| self.patient.step(Patient::BASAL));
    }

    fn state(&self) -> Vec<f64> {
        [&[self.patient.glucose()], &self.patient.compartments()[..12], &[self.grams]].concat()
    }

    fn step(&mut self, action: &[f64]) -> Option<Ending> {
        (0..HOLD).for_each(|_| self.patient.step(action[0]));
        self.minutes += HOLD;
        (self.patient.glucose() < HYPOGLYCAEMIA).then_some(Ending::Failed)
    }

    /// Doses for the food in the gut and for the distance from its own target, less the insulin
    /// that is still under the skin. The boldest pilots overdose.
    fn pilot(rng: &mut ChaCha8Rng) -> Pilot<Self> {
        let (target, units_per_gram) =
            (rng.random_range(80.0..170.0), rng.random_range(0.03..0.25));
        // A patient of 102 kg has 6000 / 102 pmol/kg for each unit.
        let stored = |patient: &Patient| patient.compartments()[10..12].iter().sum::<f64>() / 58.6;
        let fasting = stored(&Patient::default());
        Box::new(move |Self { patient, .. }, rng| {
            let grams = patient.compartments()[..3].iter().sum::<f64>() / 1000.0;
            let wanted = units_per_gram * grams + (patient.glucose() - target) / 30.0;
            let rate = Patient::BASAL + (wanted + fasting - stored(patient)) / 40.0;
            vec![(rate + 0.03 * normal(rng)).clamp(0.0, HIGHEST_RATE)]
        })
    }
}

/// The risk index that `simglucose` reports. It is 0 at 112.5 mg/dL, and 7.7 at 70 and at 180.
fn risk(glucose: f64) -> f64 {
    10.0 * (1.509 * (glucose.max(1.0).ln().powf(1.084) - 5.381)).powi(2)
}

impl Planned for AfterMeal {
    const PLANNER: MpcOptions =
        MpcOptions { candidates: 16, horizon: 20, reach: 0.3, persistence: 0.8, seed: 0 };

    fn merit(&self) -> f64 {
        (1.0 - risk(self.patient.glucose()) / 20.0).max(0.0)
    }

    fn trace(&self) -> [f64; 2] {
        [self.minutes as f64, self.patient.glucose()]
    }
}

impl Task for AfterMeal {
    fn reward(&self, states: &[f64]) -> f64 {
        -risk(states[states.len() - STATES])
    }
}
