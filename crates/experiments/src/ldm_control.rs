//! Sampling MPC on learned dynamics under four constraints, on three domains.

mod figure;
mod study;
mod trial;

use anyhow::Result;

#[cfg(feature = "hopper")]
use crate::ldm_worlds::hopper;
use crate::ldm_worlds::{AfterMeal, Landing};
use crate::output::Output;
use study::{Estimate, FAMILIES, Study};
use trial::Controller;

pub(crate) fn run(output: &Output, quick: bool) -> Result<()> {
    #[cfg(not(feature = "hopper"))]
    eprintln!("leaving out the hopper, which needs `cargo xtask mujoco`");
    let studies = [
        #[cfg(feature = "hopper")]
        Study::run::<hopper::Hopping>(quick)?,
        Study::run::<Landing>(quick)?,
        Study::run::<AfterMeal>(quick)?,
    ];
    output.figure("ldm-control-thresholds", &figure::thresholds(&studies))?;
    #[cfg(feature = "hopper")]
    output.figure("ldm-control-hopper", &figure::hops(&studies[0]))?;

    let (mut thresholds, mut averages, mut checks) = (Vec::new(), Vec::new(), Vec::new());
    for study in &studies {
        let of_ldm = study.rewards(&study.family(Controller::Ldm(0)));
        for (name, member, _) in FAMILIES {
            let controllers = study.family(member);
            for &controller in &controllers {
                let (reward, tally) =
                    (Estimate::of(&study.rewards(&[controller])), study.tally(&[controller]));
                thresholds.push((study.name, name, controller.percentile(), reward, tally));
            }
            let rewards = study.rewards(&controllers);
            let leads: Vec<_> =
                of_ldm.iter().zip(&rewards).map(|(ldm, other)| ldm - other).collect();
            let estimates = [Estimate::of(&rewards), Estimate::of(&leads)];
            averages.push((study.name, name, estimates, study.tally(&controllers)));
        }
        checks.extend(study.seeds.iter().map(|run| {
            let (method, check) = run.check;
            (study.name, run.seed, method.name(), check.failure_share(), check.kept)
        }));
    }
    let tally = ["episodes", "failures", "share_of_rare_steps", "share_of_infeasible_steps"];
    let head = ["domain", "constraint", "percentile", "reward", "reward_margin"];
    output.table("thresholds", &[&head[..], &tally].concat(), thresholds)?;
    let head = ["domain", "constraint", "reward", "reward_margin", "ldm_lead", "ldm_lead_margin"];
    output.table("averages", &[&head[..], &tally].concat(), averages)?;
    output.table("checks", &["domain", "seed", "method", "check_failures", "check_kept"], checks)
}

/// Repeats the search for the gains of the hopper's pilot.
#[cfg(feature = "hopper")]
pub(crate) fn find_pilot(output: &Output, quick: bool) -> Result<()> {
    output.table("gains", &["gain"], hopper::pilot::search(quick).into_iter().map(|gain| [gain]))
}
