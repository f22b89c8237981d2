//! Sampling MPC on learned dynamics under four constraints, on three domains.

mod figure;
mod glucose;
#[cfg(feature = "hopper")]
mod hopper;
mod lander;
mod study;
mod trial;
mod world;

use anyhow::Result;

use crate::output::Output;
use study::{Estimate, FAMILIES, Study};
use trial::Controller;

pub(crate) fn run(output: &Output, quick: bool) -> Result<()> {
    #[cfg(not(feature = "hopper"))]
    eprintln!("leaving out the hopper, which needs `cargo xtask mujoco`");
    let studies = [
        #[cfg(feature = "hopper")]
        Study::run::<hopper::Hopping>(quick)?,
        Study::run::<lander::Landing>(quick)?,
        Study::run::<glucose::AfterMeal>(quick)?,
    ];
    output.figure("ldm-control-thresholds", &figure::thresholds(&studies))?;
    #[cfg(feature = "hopper")]
    output.figure("ldm-control-hopper", &figure::hops(&studies[0]))?;

    let (mut thresholds, mut averages, mut held_out) = (Vec::new(), Vec::new(), Vec::new());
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
        held_out.extend(study.seeds.iter().map(|run| {
            let at = run.held_out;
            (
                study.name,
                run.seed,
                [at.log_likelihood, at.dense, at.admitted, at.invariant, at.residual_rms],
            )
        }));
    }
    let tally = ["episodes", "failures", "share_of_rare_steps", "share_of_infeasible_steps"];
    let head = ["domain", "constraint", "percentile", "reward", "reward_margin"];
    output.table("thresholds", &[&head[..], &tally].concat(), thresholds)?;
    let head = ["domain", "constraint", "reward", "reward_margin", "ldm_lead", "ldm_lead_margin"];
    output.table("averages", &[&head[..], &tally].concat(), averages)?;
    let head =
        ["domain", "seed", "log_likelihood", "dense", "admitted", "invariant", "bellman_rms"];
    output.table("held-out", &head, held_out)
}

/// Repeats the search for the gains of the hopper's pilot.
#[cfg(feature = "hopper")]
pub(crate) fn find_pilot(output: &Output, quick: bool) -> Result<()> {
    output.table("gains", &["gain"], hopper::pilot::search(quick).into_iter().map(|gain| [gain]))
}
