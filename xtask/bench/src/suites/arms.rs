//! Arms with a URDF: certificates as the joints grow, and the dynamics beside Pinocchio.

use std::f64::consts::TAU;

use anyhow::Result;
use flc_controller::{Controller, Model, Reference, Task, TaskSettings, certify, unobserved};
use identify::{Clock, LogOptions, Run, identify_arm};
use plants::Multisine;
use rigid_body::{Dynamics, PARAMETERS, Robot};

use crate::data;
use crate::page::Outcome;
use crate::python::{Argument, Python};
use crate::table::{Row, comparison, duration, markdown, times, verdict};
use crate::timing::time;

const JOINTS: [usize; 4] = [2, 3, 5, 7];
const MOST: usize = JOINTS[3];
const PERIOD: f64 = 1e-3;

pub fn run(python: &mut Python) -> Outcome {
    let (mut lines, mut fewest, mut rows) = (Vec::new(), None, vec![regressors(python)?]);
    for joints in JOINTS {
        let robot = Robot::from_urdf(&chain(joints))?;
        let runs = [log(&robot)];
        let fit = time(|| {
            Ok(identify_arm(&robot, &runs, &LogOptions::default(), &unobserved)?.into_result()?)
        })?;
        let model = Model::identified(&fit.answer)?;
        let task = task(&model)?;
        let seconds = time(|| Ok(certify(&model, &task, &unobserved)??))?.seconds;
        let ratio = seconds / *fewest.get_or_insert(seconds);
        let cube = (joints as f64 / JOINTS[0] as f64).powi(3);
        let goal = verdict(&format!("Within {}", times(cube)), ratio <= cube);
        lines.push([
            joints.to_string(),
            duration(fit.seconds),
            duration(seconds),
            times(ratio),
            if cube > 1.0 { goal } else { String::new() },
        ]);
        if joints == MOST {
            rows.push(steps(python, &model, &task)?);
        }
    }
    let growth = markdown(["Joints", "Fit", "Certify", "Over two joints", "Goal"], lines);
    Ok(Some(format!("{growth}\n\n{}", comparison(&rows)).into()))
}

/// Equal links, on joints that pitch and roll in turn.
fn chain(joints: usize) -> String {
    let link = |index: usize| {
        format!(
            r#"<link name="l{next}"><inertial><origin xyz="0.01 0.02 0.07"/><mass value="2"/>
            <inertia ixx="0.01" ixy="0" ixz="0" iyy="0.01" iyz="0" izz="0.004"/></inertial></link>
            <joint name="j{next}" type="revolute"><parent link="l{index}"/><child link="l{next}"/>
            <origin xyz="0 0 0.15"/><axis xyz="0 {} {}"/>
            <limit lower="-3" upper="3" effort="200" velocity="5"/></joint>"#,
            1 - index % 2,
            index % 2,
            next = index + 1
        )
    };
    format!(
        r#"<robot name="chain"><link name="l0"/>{}</robot>"#,
        String::from_iter((0..joints).map(link))
    )
}

/// A minute through 17-bit encoders, with the torques of the robot, its rotors and their friction.
fn log(robot: &Robot) -> Run {
    const ROWS: usize = 60_000;
    let (joints, step) = (robot.joints().len(), TAU / 131_072.0);
    let motion = |joint| {
        let tones = Multisine::new(0.5, 0.05..0.8, joint as u64);
        (0..ROWS + 2).map(|row| tones.at(row as f64 * PERIOD)).collect()
    };
    let exact: Vec<Vec<f64>> = (0..joints).map(motion).collect();
    let (mut room, inertias) = (Dynamics::new(robot), robot.inertias());
    let (mut inputs, mut torques) = (vec![Vec::new(); joints], vec![0.0; joints]);
    let noise = data::uniform(ROWS * joints, 0.02, 0);
    for (row, noise) in noise.chunks(joints).enumerate() {
        let stencils = [
            [0.0, 1.0, 0.0],
            [-0.5, 0.0, 0.5].map(|w| w / PERIOD),
            [1.0, -2.0, 1.0].map(|w| w / (PERIOD * PERIOD)),
        ];
        let [q, v, a]: [Vec<f64>; 3] = stencils
            .map(|weights| exact.iter().map(|own| numerics::dot(&own[row..], &weights)).collect());
        room.torques(&inertias, &q, &v, &a, &mut torques);
        for (j, own) in inputs.iter_mut().enumerate() {
            own.push(torques[j] + 0.4 * a[j] + v[j] + 0.5 * (v[j] / 0.01).tanh() + noise[j]);
        }
    }
    let measured =
        |own: &Vec<f64>| own[1..=ROWS].iter().map(|q| (q / step).round() * step).collect();
    Run {
        name: "log".into(),
        clock: Clock::Stamps((0..ROWS).map(|row| row as f64 * PERIOD).collect()),
        positions: exact.iter().map(measured).collect(),
        inputs,
    }
}

fn task(model: &Model) -> Result<Task> {
    let references = (5..).take(model.chains()).map(|rate| format!("0.4*sin({rate}*t/5)"));
    let settings = TaskSettings {
        duration: Some(4.0),
        gain: vec![80.0],
        lambda: vec![80.0],
        delay: Some(PERIOD),
        rigid_below: Some(5000.0),
        ..TaskSettings::new(Reference::Formulas(references.collect()))
    };
    Ok(settings.task(model)?)
}

fn regressors(python: &mut Python) -> Result<Row> {
    const ROWS: usize = 10_000;
    let (urdf, motion) = (chain(MOST), data::uniform(3 * MOST * ROWS, 2.0, 1));
    let mut room = Dynamics::<f64>::new(&Robot::from_urdf(&urdf)?);
    let mut all = vec![0.0; ROWS * MOST * MOST * PARAMETERS];
    let ours = time(|| {
        for (row, out) in motion.chunks(3 * MOST).zip(all.chunks_mut(MOST * MOST * PARAMETERS)) {
            room.regressor(&row[..MOST], &row[MOST..2 * MOST], &row[2 * MOST..], out);
        }
        Ok(())
    })?;
    let arguments =
        [("urdf", Argument::Value(urdf.into())), ("motion", Argument::matrix(&motion, MOST))];
    Row::new("The regressor at 10,000 rows", ours.map(|()| all))
        .goal(2.0)
        .peer("Pinocchio", python.time("with_pinocchio.regressors", &arguments)?)
}

fn steps(python: &mut Python, model: &Model, task: &Task) -> Result<Row> {
    const STEPS: usize = 1000;
    let state = |step: usize| task.tracking.state(3, step as f64 * PERIOD);
    let path: Vec<f64> = (0..STEPS).flat_map(state).collect();
    let positions: Vec<f64> = path.iter().copied().step_by(3).collect();
    let mut controller = Controller::for_task(model, task)?;
    let ours = time(|| {
        controller.reset();
        positions.chunks(MOST).map(|measured| Ok(controller.step(measured)?[0])).collect()
    })?;
    let arguments = [
        ("urdf", Argument::Value(chain(MOST).into())),
        ("path", Argument::Array(&path, vec![STEPS, MOST, 3])),
    ];
    let theirs = python.time("with_pinocchio.computed_torques", &arguments)?.each_of(STEPS);
    Ok(Row::new("A control step", ours.each_of(STEPS))
        .goal(2.0)
        .yardstick("Pinocchio", theirs.seconds))
}
