//! The cost of one evaluation of a typical prior and a typical reference.

use std::hint::black_box;

use criterion::Criterion;
use formulas::{FormulaError, StateFormula, TimeFormula};
use numerics::{Interval, Signal, StateFunction};

fn main() -> Result<(), FormulaError> {
    let prior = StateFormula::parse("-9.81*sin(x1) - 0.1*x2", 2)?;
    let reference = TimeFormula::parse("0.3*sin(pi*t)")?;
    let span = Interval::new(0.3, 0.31);
    let (mut values, mut bounds) = ([0.0; 3], [Interval::ZERO; 4]);
    Criterion::default()
        .configure_from_args()
        .bench_function("value", |b| b.iter(|| prior.value(black_box(&[0.3, 1.0]))))
        .bench_function("variation", |b| {
            b.iter(|| prior.variation(black_box(&[span; 2]), &[1e-3; 2]))
        })
        .bench_function("derivatives", |b| {
            b.iter(|| reference.derivatives(black_box(0.3), &mut values))
        })
        .bench_function("enclose", |b| b.iter(|| reference.enclose(black_box(span), &mut bounds)))
        .final_summary();
    Ok(())
}
