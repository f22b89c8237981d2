//! The source file. Its linear part and its monitor know of the model only through two functions:
//! `invert`, which gives the inputs, and `respond`, which tells the observers of clipping.

use formulas::Precision;
use numerics::StateFunction;

use super::tables::{Tables, braced};
use crate::code::mean::MeanCopy;
use crate::code::program::{Inversion, Program};
use crate::code::series::Axis;
use crate::code::track::Track;
use crate::error::ControlError;
use crate::law::chain::ChainLaw;
use crate::law::matrix::Matrix;
use crate::law::monitor::Monitor;
use crate::task::limit::InputLimit;

/// All but the first line. The `name` must have been checked, and the `limits` be of the code's precision.
pub(super) fn source(
    name: &str,
    program: &Program,
    monitor: &Monitor,
    limits: &[InputLimit],
) -> Result<String, ControlError> {
    let mut tables = Tables::new(program.precision);
    linear_part(program, &mut tables)?;
    thresholds(program, monitor, limits, &mut tables);
    let model = match &program.inversion {
        Inversion::Mean(mean) => inversion(mean, program.schedules.len(), &mut tables),
        Inversion::Arm(copy) => super::arm::inversion(copy, &mut tables),
    };
    let text = [include_str!("preamble.c"), &model, include_str!("step.c")].concat();
    Ok(text
        .replace("@name@", name)
        .replace("@NAME@", &name.to_ascii_uppercase())
        .replace("@f@", program.precision.suffix())
        .replace("@tables@", &tables.finish()?))
}

fn linear_part(program: &Program, tables: &mut Tables) -> Result<(), ControlError> {
    let Program { design, schedules, clock, .. } = program;
    let (chains, order) = (schedules.len(), design.laws[0].order());
    let (states, known) = (chains * order, order + clock.queued + 2);
    tables.write(&format!(
        "enum {{ CHAINS = {chains}, ORDER = {order}, STATES = {states}, KNOWN = {known} }};\n\n"
    ));
    if program.precision == Precision::Double {
        tables.write(
            "typedef char double_is_wider_than_float[sizeof(double) > sizeof(float) ? 1 : -1];\n\n",
        );
    }

    let measured = braced(schedules.iter().map(|schedule| tables.track(&schedule.measured)));
    tables.declare(
        "The reference's position at each sample.",
        "struct track measured[CHAINS]",
        &measured,
    );
    let aimed = schedules.iter().map(|of| braced(of.aimed.iter().map(|track| tables.track(track))));
    let (aimed, comment) =
        (braced(aimed), "Its derivatives in the middle of the hold of each sample's input.");
    tables.declare(comment, "struct track aimed[CHAINS][ORDER + 1]", &aimed);

    let observers: Option<Vec<_>> = design.laws.iter().map(ChainLaw::observer).collect();
    let (corrections, advances): (Vec<_>, Vec<_>) =
        observers.ok_or(ControlError::TakesState)?.into_iter().unzip();
    let memory =
        |pushes: &Vec<f64>| [&vec![0.0; order], pushes, &vec![0.0]].map(Vec::as_slice).concat();
    let cold: Vec<_> = design.cold_pushes.iter().map(memory).collect();
    let lists: [(_, _, Vec<&[f64]>); 3] = [
        (
            "What each estimate gains per unit of surprise.",
            "real correction[CHAINS][ORDER]",
            corrections,
        ),
        (
            "The model's mean slope along the reference.",
            "real slope[CHAINS][ORDER]",
            design.laws.iter().map(|law| &law.slope[..]).collect(),
        ),
        (
            "What is known at the start, while no input acts.",
            "real cold[CHAINS][KNOWN]",
            cold.iter().map(Vec::as_slice).collect(),
        ),
    ];
    for (comment, declarator, rows) in lists {
        let rows = braced(rows.into_iter().map(|row| tables.numbers(row)));
        tables.declare(comment, declarator, &rows);
    }
    let matrices: [(_, _, Vec<&Matrix>); 2] = [
        (
            "From what is known to the predicted error, and last to the push.",
            "real decision[CHAINS][ORDER + 1][KNOWN - 1]",
            design.laws.iter().map(ChainLaw::decision).collect(),
        ),
        (
            "From the estimate and the next two pushes to the next estimate.",
            "real advance[CHAINS][ORDER][ORDER + 2]",
            advances,
        ),
    ];
    for (comment, declarator, of_chains) in matrices {
        let all =
            of_chains.iter().map(|matrix| braced(matrix.rows().map(|row| tables.numbers(row))));
        let all = braced(all);
        tables.declare(comment, declarator, &all);
    }
    Ok(())
}

fn thresholds(program: &Program, monitor: &Monitor, limits: &[InputLimit], tables: &mut Tables) {
    let (precision, largest) = (program.precision, program.precision.largest());
    let tubes = monitor.tubes.iter().zip(&program.roundings).map(|(steps, rounding)| {
        let widened = steps.iter().map(|&(first, size)| (first, size + rounding.misreading));
        tables.track(&Track::above(&widened.collect::<Vec<_>>(), program.samples, precision))
    });
    let tubes = braced(tubes);
    tables.declare(
        "The largest measured error that the certificate allows.",
        "struct track tube[CHAINS]",
        &tubes,
    );
    let spans = braced(monitor.spans.iter().map(|span| {
        let radius = span.radius + 4.0 * precision.unit() * (span.centre.abs() + span.radius);
        tables.numbers(&[span.centre, radius.min(largest), span.period.unwrap_or(0.0)])
    }));
    tables.declare("Where the data is.", "struct span spans[STATES]", &spans);
    let limit = |chain| limits.get(chain).copied().unwrap_or(largest.into());
    let ends = (0..monitor.tubes.len())
        .map(|chain| tables.numbers(&[limit(chain).low, limit(chain).high]));
    let ends = braced(ends);
    let origins = tables.numbers(&program.origins);
    tables.declare("What the model counts each input from.", "real origins[CHAINS]", &origins);
    tables.declare("The least and the greatest of each input.", "real limits[CHAINS][2]", &ends);
    tables.declare(
        "Larger numbers count as infinite.",
        "real largest",
        &precision.literal(largest),
    );
}

/// The functions `invert` and `respond`, for a copy of a Gaussian process's mean.
fn inversion(mean: &MeanCopy, chains: usize, tables: &mut Tables) -> String {
    let (mut helpers, mut calls, mut most) = (Vec::new(), Vec::new(), 0);
    for (state, axis) in mean.axes.iter().enumerate() {
        let (helper, call, count) = match *axis {
            Axis::Range { centre, scale } => {
                let call = format!(
                    "polynomials((x[{state}] - {}) * {}",
                    tables.number(centre),
                    tables.number(scale)
                );
                (include_str!("chebyshev.c"), call, mean.functions(state).max(2))
            }
            Axis::Turn { rate, .. } => {
                let call = format!("harmonics(x[{state}] * {}", tables.number(rate));
                (include_str!("harmonics.c"), call, mean.functions(state).max(3) | 1)
            }
        };
        helpers.extend(Some(helper).filter(|helper| !helpers.contains(helper)));
        calls.push(format!("    {call}, functions[{state}], {count});"));
        most = count.max(most);
    }

    let (mut products, mut ends, mut extras) = (Vec::new(), Vec::new(), String::new());
    for (index, entry) in mean.entries.iter().enumerate() {
        for product in &entry.learned.products {
            let factors = braced(product.factors.iter().map(usize::to_string));
            products.push(format!("{{{}, {factors}}}", tables.number(product.coefficient)));
        }
        ends.push(products.len().to_string());
        let term = format!("terms[{}][{}]", index / (chains + 1), index % (chains + 1));
        match entry.prior.to_c(tables.precision) {
            (steps, value) if !steps.is_empty() => {
                let steps: String = steps.iter().map(|step| format!("        {step}\n")).collect();
                extras += &format!("    {{\n{steps}        {term} += {value};\n    }}\n");
            }
            _ if entry.prior.value(&[]) == 0.0 => {}
            (_, value) => extras += &format!("    {term} += {value};\n"),
        }
        if let Some(friction) = &entry.friction {
            let track = tables.track(friction);
            tables.declare(
                "Friction at each sample.",
                &format!("struct track friction{index}"),
                &track,
            );
            extras += &format!("    {term} += value(&friction{index}, sample);\n");
        }
    }
    // C has no empty arrays.
    products.extend(products.is_empty().then(|| "{0, {0}}".into()));
    tables.write(&format!("\nenum {{ FUNCTIONS = {most} }};\n"));
    let declarator =
        "struct product { real coefficient; unsigned char factors[STATES]; } products[]";
    tables.declare(
        "The learned part of f and G, as products of one function of each state.",
        declarator,
        &braced(products),
    );
    let ends = braced(ends.chunks(chains + 1).map(|row| braced(row.to_vec())));
    tables.declare("Where the products of each entry end.", "int ends[CHAINS][CHAINS + 1]", &ends);
    let body = include_str!("mean.c").replace("@functions@", &calls.join("\n"));
    helpers.concat() + &body.replace("@extras@", &extras)
}
