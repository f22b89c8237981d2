//! The functions `invert` and `respond` for an arm: its computed torque, one operation to a line.

use super::tables::{Tables, braced};
use crate::arm::tape::{Step, Tape};
use crate::code::arm::ArmCopy;

pub(super) fn inversion(copy: &ArmCopy, tables: &mut Tables) -> String {
    let frictions = braced(copy.frictions.iter().map(|track| tables.track(track)));
    tables.declare(
        "Friction at the reference's speed.",
        "struct track friction[CHAINS]",
        &frictions,
    );

    let Tape { steps, torques } = &copy.tape;
    let mut is_used = vec![false; steps.len()];
    torques.iter().for_each(|&index| is_used[index] = true);
    for (index, step) in steps.iter().enumerate().rev() {
        if is_used[index] {
            step.operands().into_iter().for_each(|operand| is_used[operand] = true);
        }
    }
    let (states, mut lines) = (2 * torques.len(), String::new());
    let mut name = |index: usize| match steps[index] {
        Step::Variable(variable) if variable < states => format!("x[{variable}]"),
        Step::Variable(variable) => format!("a[{}]", variable - states),
        Step::Number(number) => format!("({})", tables.number(number)),
        _ => format!("t{index}"),
    };
    for (index, &step) in steps.iter().enumerate().filter(|(index, _)| is_used[*index]) {
        let value = match step {
            Step::Variable(_) | Step::Number(_) => continue,
            Step::Sum(a, b) => format!("{} + {}", name(a), name(b)),
            Step::Difference(a, b) => format!("{} - {}", name(a), name(b)),
            Step::Product(a, b) => format!("{} * {}", name(a), name(b)),
            Step::Negative(a) => format!("-{}", name(a)),
            Step::Sine(a) => format!("sin@f@({})", name(a)),
            Step::Cosine(a) => format!("cos@f@({})", name(a)),
            Step::Clip(a, low, high) => format!("clip({}, {}, {})", name(a), name(low), name(high)),
        };
        lines += &format!("    const real t{index} = {value};\n");
    }
    for (joint, &index) in torques.iter().enumerate() {
        lines += &format!("    out[{joint}] = {};\n", name(index));
    }
    include_str!("arm.c").replace("@steps@", &lines)
}
