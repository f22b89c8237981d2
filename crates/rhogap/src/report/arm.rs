//! The sections on an arm's model: its errors, its friction, its data and its residuals.

use figures::{Colour, Layer, Panel};
use flc_controller::Task;
use identify::{Arm, Fitted};
use numerics::Interval;

use super::page::{Report, Section, in_pairs, spaced};
use crate::arm::gaps::ArmGapSurvey;
use crate::fit::Fit;
use crate::fit::arm::JointSummary;
use crate::fit::findings::findings;
use crate::text::{percent, short};

/// About how many rows a panel shows.
const DOTS: usize = 1000;

pub(super) fn sections(fit: &Fitted, arm: &Arm, task: Option<&Task>) -> Vec<Section> {
    let joints = JointSummary::all(fit);
    let head =
        ["Joint", "Held-out error", "The URDF's error", "Torque, RMS", "Inertia", "Friction"];
    let row = |JointSummary { joint, findings: found, .. }: &JointSummary| {
        let inertia = format!("{} ± {}", short(found.inertia), short(found.inertia_sd));
        let errors = [found.holdout_input_error, found.urdf_input_error].map(percent);
        [
            std::slice::from_ref(joint),
            &errors[..],
            &[short(found.input_rms), inertia, short(found.friction)],
        ]
        .concat()
    };
    let mut torques = Section::new("The torques")
        .text("The error of each joint's torque on rows that the fit wasn't given, as a share of that torque.")
        .table(head.map(String::from).into(), joints.iter().map(row).collect());
    if !arm.findings().unidentified.is_empty() {
        torques = torques
            .text("The log doesn't identify these parameters:")
            .list(arm.findings().unidentified.clone());
    }
    let panels = |panel: &dyn Fn(usize) -> Panel| {
        in_pairs(joints.iter().enumerate().map(|(index, joint)| panel(index).title(&joint.joint)))
    };
    vec![
        torques,
        Section::new("Friction")
            .text("Each joint's friction over the log's speeds, with two posterior deviations either side.")
            .figure(&panels(&|joint| friction(fit, arm, joint))),
        Section::new("The data").list(findings(fit)).figure(&panels(&|joint| data(fit, arm, task, joint))),
        Section::new("Held-out residuals")
            .text(format!(
                "What the model leaves of each torque, up to {} Hz, with the runs end to end. Certificates \
                 replay these as the disturbance. They include the sensor's noise, differentiated twice.",
                short(0.5 / arm.residuals()[0].period_s)
            ))
            .figure(&panels(&|joint| residuals(fit, arm, joint))),
    ]
}

fn friction(fit: &Fitted, arm: &Arm, joint: usize) -> Panel {
    let (drive, stated) = (&arm.mean().drives()[joint], &arm.terms().robot().joints()[joint]);
    let logged = arm.rows().iter().map(|(x, ..)| Interval::point(x[2 * joint + 1]));
    let logged = logged.reduce(Interval::hull).unwrap_or(Interval::ZERO);
    let speeds = spaced(logged.lo(), logged.hi(), 400);
    let mean = |speed: f64| drive.viscous * speed + drive.friction.at(speed);
    let band = speeds.clone().map(|speed| {
        let sd = arm.sparse_sd(&arm.terms().speed_terms(joint, speed));
        (speed, mean(speed) - 2.0 * sd, mean(speed) + 2.0 * sd)
    });
    let of_urdf = speeds
        .clone()
        .map(|speed| (speed, stated.damping * speed + stated.friction * speed.signum()));
    Panel::new(&fit.names().states[2 * joint + 1], "friction")
        .layer(Layer::band(band).colour(Colour::Green))
        .layer(Layer::line(speeds.map(|speed| (speed, mean(speed)))).label("fitted"))
        .layer(Layer::line(of_urdf).colour(Colour::Black).dashed().label("URDF"))
}

fn data(fit: &Fitted, arm: &Arm, task: Option<&Task>, joint: usize) -> Panel {
    let place = |x: &[f64]| (x[2 * joint], x[2 * joint + 1]);
    let shown = arm.rows().iter().step_by(arm.rows().len() / DOTS + 1).map(|(x, ..)| place(x));
    let reference = task.map(|task| {
        let path = spaced(0.0, task.duration, 1000).map(|t| place(&task.tracking.state(2, t)));
        Layer::line(path).colour(Colour::Black).label("reference")
    });
    Panel::new(&fit.names().states[2 * joint], &fit.names().states[2 * joint + 1])
        .layer(Layer::scatter(shown).colour(Colour::Blue).size(3.0).opacity(0.45).label("data"))
        .layers(reference)
}

fn residuals(fit: &Fitted, arm: &Arm, joint: usize) -> Panel {
    let own = &arm.residuals()[joint];
    let series = own
        .runs
        .iter()
        .flatten()
        .enumerate()
        .map(|(row, &torque)| (row as f64 * own.period_s, torque));
    Panel::new("time (s)", format!("residual in {}", fit.names().inputs[joint]))
        .layer(Layer::line(series).size(0.6))
}

pub(super) fn gaps(survey: &ArmGapSurvey) -> Section {
    let joints = survey.joints.iter().zip(&survey.gaps.torque_sds).zip(&survey.gaps.noise_sds);
    let panels = joints.map(|((name, sds), &noise)| {
        Panel::new("time (s)", "deviation of the torque")
            .title(name)
            .layer(
                Layer::line(survey.gaps.times_s.iter().copied().zip(sds.iter().copied()))
                    .label("on the reference"),
            )
            .layer(Layer::horizontal(noise).dashed().label("noise of a row"))
    });
    Section::new("Where data is missing")
        .text(
            "How uncertain the torque is that the reference needs. Where that is above the noise, one \
             row there would say more than the whole log does.",
        )
        .list(survey.sentences())
        .figure(&in_pairs(panels))
}

impl Report {
    /// The report on the gaps of an arm's `fit`.
    pub fn of_arm_gaps(fit: &Fit, survey: &ArmGapSurvey) -> Self {
        let answer = "Gaps rank the places that lack data. They certify nothing.";
        Self::new(true, "Gaps", answer, Vec::new())
            .made_from(&fit.sources)
            .with_sections(vec![gaps(survey)])
    }
}
