//! Each function works when its lengths and indices are right, and gives an error when they aren't.

use std::sync::Arc;

use identify::{
    Clock, Data, Hyperparameters, KernelParameters, LogOptions, Motion, Names, Run, Samples,
    Settings, Variant, identify, prepare, screen, unobserved,
};
use numerics::{Constant, StateFunction};
use proptest::prelude::*;

use crate::models::MODEL;

fn wavy(count: usize) -> Vec<f64> {
    (0..count).map(|index| (0.1 * (index * index) as f64).sin()).collect()
}

/// Mostly `right`, so that a single wrong length is often the only fault.
fn about(right: usize) -> impl Strategy<Value = usize> {
    prop_oneof![4 => Just(right), 1 => 0..=right + 2]
}

proptest! {
    #![proptest_config(crate::seeded(128))]

    #[test]
    fn samples(
        widths in [about(2), about(4), about(1)], lengths in [about(12), about(24), about(6)],
        periods in about(2), names in [about(2), about(4), about(1)],
    ) {
        let [chains, state_count, input_count] = widths;
        let [targets, states, inputs] = lengths.map(wavy);
        let samples = Samples { chains, state_count, input_count, states, inputs, targets };
        let whole = !widths.contains(&0)
            && state_count % chains == 0
            && widths.map(|width| width * (lengths[0] / chains)) == lengths;
        let given = vec![None; periods];
        prop_assert_eq!(screen(&samples, &given).is_ok(), whole && [0, chains].contains(&periods));
        let data = Data::from_samples(samples, &given);
        prop_assert_eq!(data.is_ok(), whole && [0, chains, state_count].contains(&periods));
        if let Ok(data) = data {
            let [targets, states, inputs] = names.map(|count| vec![String::new(); count]);
            let named = data.with_names(Names { states, inputs, targets });
            prop_assert_eq!(named.is_ok(), names == widths);
        }
    }

    #[test]
    fn runs(
        counts in [about(1), about(1)], rows in [about(70), about(70), about(70)],
        order in about(4), periods in about(1), part in (0..90_usize, 0..90_usize),
    ) {
        let clock = Clock::Stamps((0..rows[2]).map(|row| row as f64).collect());
        let [positions, inputs] = [0, 1].map(|k| vec![wavy(rows[k]); counts[k]]);
        let run = Run { name: "run".into(), clock, positions, inputs };
        let options = LogOptions { order, periods: vec![None; periods], ..LogOptions::default() };
        let filters = counts[0] > 0
            && (1..=4).contains(&order)
            && [0, counts[0]].contains(&periods)
            && rows[2] == rows[0]
            && (counts[1] == 0 || rows[1] == rows[0]);
        prop_assert_eq!(Motion::new(&run, &options).is_ok(), filters);

        let kept = part.1.min(rows[0]).saturating_sub(part.0);
        prop_assert!(run.part(part.0..part.1).positions.iter().all(|column| column.len() == kept));
        let (runs, valid) = ([run], filters && counts[1] > 0);
        prop_assert_eq!(prepare(&runs, &options).is_ok(), valid);
        prop_assert_eq!(options.settled(&runs).is_ok(), valid);
        prop_assert_eq!(Data::from_runs(&runs, &options).is_ok(), valid);
    }

    #[test]
    fn settings(means in [about(1), about(2)], given in [about(1), about(1), about(2)]) {
        let (states, inputs, targets) = (wavy(8), wavy(4), wavy(4));
        let samples = Samples { chains: 1, state_count: 2, input_count: 1, states, inputs, targets };
        let f = KernelParameters { sd: 1.0, lengthscales: vec![1.0; given[2]] };
        let chain = Hyperparameters { g: vec![f.clone(); given[1]], f, noise_sd: 0.1 };
        let zero: Arc<dyn StateFunction> = Arc::new(Constant(0.0));
        let mut settings = Settings::default();
        settings.means = vec![vec![zero; means[1]]; means[0]];
        settings.variant = Variant::Given(vec![chain; given[0]]);
        let valid = matches!(means, [0, _] | [1, 2]) && matches!(given, [1, 1, 1 | 2]);
        let outcome = identify(&Data::from_samples(samples, &[]).unwrap(), &settings, &unobserved);
        prop_assert_eq!(outcome.is_ok(), valid);
    }

    #[test]
    fn updates(
        lengths in [about(2), about(1), about(1)],
        row in prop_oneof![0..8_usize, Just(usize::MAX)],
    ) {
        let mut model = MODEL.subset(&[0, 1, 2, 3, 4]).unwrap();
        prop_assert_eq!(model.subset(&[0, row]).is_ok(), row < 5);
        let ([x, u, y], before) = (lengths.map(wavy), model.identity());
        let valid = lengths == [2, 1, 1];
        prop_assert_eq!(model.add(&x, &u, &y).is_ok(), valid);
        prop_assert_eq!(model.identity() != before, valid);
        prop_assert_eq!(model.remove(row).is_ok(), row < 5 + usize::from(valid));
    }
}
