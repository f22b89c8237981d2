//! Exported C, compiled and run against the Rust law and the certificate. It needs `cc`.

mod arm;
mod cases;
mod compiled;
mod monitor;
mod origin;

use flc_controller::{
    Assumption, Cause, ExportSettings, Reference, Task, certify, export, unobserved,
};
use kernels::Profile;
use proptest::prelude::*;

use crate::cases::Case;
use crate::compiled::{Shadowed, build, compilers};

/// Runs the code on the true plant, with the Rust law beside it on the same measurements.
fn agrees(case: Case, double: bool) {
    let model = case.model();
    let task = case.task(&model);
    let settings = ExportSettings { double, ..ExportSettings::default() };
    let exported = export(&model, &task, &settings, &unobserved).unwrap();
    let certificate = exported.outcome.unwrap_or_else(|refusal| panic!("{case:?}: {refusal}"));
    let Some(Assumption::Code { errors, .. }) = certificate.assumptions.last() else { panic!() };
    let mut both = Shadowed::new(&exported.code.unwrap(), &model, &task, &certificate);
    let run = both.run(&case, &task);
    assert!(certificate.holds_for(&run), "{case:?}");
    assert_eq!(both.raised, [0; 2], "{case:?}");
    for (found, bound) in both.differences.iter().zip(errors) {
        assert!(0.0 < *found && found <= bound, "{case:?}: {found} against {bound}");
    }
}

fn cases() -> impl Strategy<Value = Case> {
    let shape = prop::sample::select(vec![(1, 1), (1, 2), (1, 3), (2, 1), (2, 2)]);
    let profile = prop::sample::select(vec![
        Profile::SquaredExponential,
        Profile::Matern32,
        Profile::Matern52,
    ]);
    (shape, profile, any::<[bool; 4]>(), 0.0..2.5f64).prop_map(
        |((chains, order), profile, switches, delay)| {
            let [friction, typed, periodic, from_points] = switches;
            Case { chains, order, profile, friction, typed, periodic, from_points, delay }
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, max_shrink_iters: 0, ..ProptestConfig::default() })]

    #[test]
    fn the_code_agrees_with_the_law_within_its_certified_error(case in cases(), double: bool) {
        agrees(case, double);
    }
}

#[test]
fn so_it_does_with_every_feature_at_each_order() {
    for (chains, order, profile) in
        [(2, 1, Profile::Matern32), (1, 2, Profile::Matern52), (1, 3, Profile::SquaredExponential)]
    {
        agrees(Case { chains, order, profile, ..Case::FULL }, false);
    }
}

#[test]
fn every_compiler_takes_it_without_a_warning() {
    for (case, double) in [(Case { chains: 2, order: 1, ..Case::FULL }, false), (Case::PLAIN, true)]
    {
        let model = case.model();
        let notes = vec!["*/ #error \\\n /* ??/ @name@".into()];
        let settings = ExportSettings { double, notes, ..ExportSettings::default() };
        let code =
            export(&model, &case.task(&model), &settings, &unobserved).unwrap().code.unwrap();
        compilers().into_iter().for_each(|compiler| drop(build(&code, &compiler)));
    }
}

#[test]
fn the_bound_is_wider_than_the_laws_but_barely() {
    let model = Case::PLAIN.model();
    let task = Case::PLAIN.task(&model);
    let of_law = certify(&model, &task, &unobserved).unwrap().unwrap().error[0];
    let with = |task: &Task, uncertified| {
        let settings = ExportSettings { uncertified, ..ExportSettings::default() };
        export(&model, task, &settings, &unobserved).unwrap()
    };
    let of_code = with(&task, false).outcome.unwrap().error[0];
    assert!(of_law < of_code && of_code < 1.05 * of_law, "{of_law} and {of_code}");

    let between = Task { tolerance: vec![of_law.midpoint(of_code)], ..task };
    let refused = with(&between, false);
    assert!(refused.code.is_none());
    assert_eq!(refused.outcome.unwrap_err().cause, Cause::Code { is_double: false });
    let header = with(&between, true).code.unwrap().header;
    assert!(header.contains("NOT CERTIFIED") && header.contains("CONTROLLER_CERTIFIED 0"));
}

/// Far from zero, a float's last place is a large share of the tube.
#[test]
fn the_rounding_of_a_large_angle_is_in_the_bound() {
    let case = Case { periodic: true, ..Case::PLAIN };
    let model = case.model();
    let task = case.along(&model, Reference::Formulas(vec!["3000 + 0.5*sin(2*t)".into()]));
    let [single, double] = [false, true].map(|double| {
        let settings = ExportSettings { double, ..ExportSettings::default() };
        let exported = export(&model, &task, &settings, &unobserved).unwrap();
        let certificate = exported.outcome.unwrap();
        let mut both = Shadowed::new(&exported.code.unwrap(), &model, &task, &certificate);
        assert!(certificate.holds_for(&both.run(&case, &task)));
        certificate.error[0]
    });
    assert!(single > double + 3000.0 * f64::from(f32::EPSILON) / 2.0, "{single} and {double}");
}

#[test]
fn names_that_are_not_identifiers_are_refused() {
    for name in ["", "1st", "a-b", "a b", "../x", "_x", "é", "Math", &"a".repeat(27)] {
        assert!(
            ExportSettings { name: name.into(), ..ExportSettings::default() }.check().is_err(),
            "{name}"
        );
    }
}
