//! The flags, in C and in Rust.

use flc_controller::{ExportSettings, Flags, InputLimit, Model, Task, export, unobserved};
use numerics::{Plant, Rk4};

use crate::cases::Case;
use crate::compiled::Shadowed;

const CASE: Case = Case { from_points: true, ..Case::PLAIN };
const LIMIT: InputLimit = InputLimit { low: -3.1, high: 2.7 };

fn both(model: &Model) -> Shadowed<'_> {
    let task = Task { input_limit: vec![LIMIT], ..CASE.task(model) };
    let exported = export(model, &task, &ExportSettings::default(), &unobserved).unwrap();
    Shadowed::new(&exported.code.unwrap(), model, &task, &exported.outcome.unwrap())
}

#[test]
fn each_fault_raises_its_flag_in_both() {
    let model = CASE.model();
    let mut both = both(&model);
    let mut flags = |position: f64| {
        let [(of_code, flags), (of_law, own_flags)] = both.step(&[position]);
        assert!(
            flags == own_flags && (of_code[0] - of_law[0]).abs() < 0.02,
            "{of_code:?} {of_law:?}"
        );
        flags
    };
    assert_eq!(flags(0.0), 0);
    assert_eq!(flags(f64::NAN), Flags::NOT_FINITE.bits());
    assert_eq!(flags(f64::NEG_INFINITY), Flags::NOT_FINITE.bits());
    assert_eq!(flags(0.009), 0);
    assert_eq!(flags(0.022), Flags::OUTSIDE_TUBE.bits());
    assert_eq!(flags(0.4), (Flags::OUTSIDE_TUBE | Flags::AT_LIMIT).bits());
    assert_eq!(flags(4.0), (Flags::OUTSIDE_TUBE | Flags::AT_LIMIT | Flags::OUTSIDE_DATA).bits());
}

#[test]
fn inputs_stay_finite_and_within_their_limits_whatever_is_measured() {
    let model = CASE.model();
    let mut both = both(&model);
    let wild = [0.1, f64::NAN, 1e30, -8e37, 8e37, f64::INFINITY, 1e300, -1e308, 1e308, 1e-320, 0.0];
    for (sample, &position) in wild.iter().cycle().take(450).enumerate() {
        for (inputs, flags) in both.step(&[position]) {
            assert!((LIMIT.low..=LIMIT.high).contains(&inputs[0]), "{inputs:?} for {position}");
            assert_eq!(flags & Flags::TASK_OVER.bits() != 0, sample > 400);
        }
    }
}

#[test]
fn after_the_task_the_last_position_is_held() {
    let model = CASE.model();
    let (mut both, mut last) = (both(&model), [0.0; 2]);
    let (mut x, mut acting, mut integrator) = ([0.0, 0.6], 0.0, Rk4::new(2));
    for _ in 0..1000 {
        last = both.step(&x[..1]).map(|(inputs, _)| inputs[0]);
        integrator.step(0.0, 0.005, &mut x, |_, x, rates| CASE.rates(x, &[acting], rates));
        acting = last[0];
    }
    assert!((x[0] - 0.3 * 4f64.sin()).abs() < 0.005 && x[1].abs() < 1e-3, "{x:?}");
    assert!((last[0] - last[1]).abs() < 0.01, "{last:?}");
}
