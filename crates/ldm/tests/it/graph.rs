use ldm::{Error, Graph};
use numerics::ArgumentError;
use proptest::collection::vec;
use proptest::prelude::*;

const INF: f64 = f64::INFINITY;

#[derive(Clone, Debug)]
struct System {
    actions: usize,
    branches: usize,
    energy: Vec<f64>,
    successors: Vec<i64>,
}

impl System {
    fn graph(&self) -> Graph<'_, i64> {
        Graph::branching(self.actions, self.branches, &self.energy, &self.successors).unwrap()
    }

    fn states(&self) -> usize {
        self.energy.len() / self.actions
    }

    fn pairs_of(&self, state: usize) -> std::ops::Range<usize> {
        state * self.actions..(state + 1) * self.actions
    }

    /// Whether every successor of the pair is a state that is `inside`.
    fn stays(&self, pair: usize, inside: impl Fn(usize) -> bool) -> bool {
        let mut successors = self.successors[pair * self.branches..][..self.branches].iter();
        successors.all(|&next| next >= 0 && inside(next as usize))
    }

    /// The operator, as written in its definition.
    fn operator(&self, discount: f64, values: &[f64]) -> Vec<f64> {
        let best = |&next: &i64| match next {
            -1 => INF,
            _ => self.pairs_of(next as usize).map(|pair| values[pair]).fold(INF, f64::min),
        };
        let worst = |next: &[i64]| next.iter().map(best).fold(-INF, f64::max);
        let pairs = self.energy.iter().zip(self.successors.chunks(self.branches));
        pairs.map(|(energy, next)| energy.max(discount * worst(next))).collect()
    }
}

/// Systems with ties, infinite energies, dead ends and several successors.
fn system(most_states: usize) -> impl Strategy<Value = System> {
    (1..=most_states, 1..5usize, 1..4usize).prop_flat_map(|(states, actions, branches)| {
        let energy = prop_oneof![
            10 => (-2..4).prop_map(f64::from),
            10 => -2.0..4.0,
            1 => prop_oneof![Just(INF), Just(-INF), Just(-0.0)],
        ];
        let next = prop_oneof![15 => 0..states as i64, 1 => Just(-1)];
        (vec(energy, states * actions), vec(next, states * actions * branches))
            .prop_map(move |(energy, successors)| System { actions, branches, energy, successors })
    })
}

/// The cheaper an action, the worse the state that it leads to. So a state's choices fail one by one,
/// which is what makes the solver sort them.
fn tempting_system() -> impl Strategy<Value = System> {
    (20..40usize, 1..3usize).prop_flat_map(|(states, branches)| {
        vec(0.0..2.0, states * states).prop_map(move |jitter| {
            let pairs = (0..states).flat_map(|state| (0..states).map(move |next| (state, next)));
            let energy = pairs
                .clone()
                .zip(jitter)
                .map(|((state, next), jitter)| (100 * state + states - next) as f64 + jitter);
            let successors = pairs.flat_map(|(_, next)| vec![next as i64; branches]);
            System {
                actions: states,
                branches,
                energy: energy.collect(),
                successors: successors.collect(),
            }
        })
    })
}

fn bits(values: &[f64]) -> Vec<u64> {
    values.iter().map(|value| value.to_bits()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(3000))]

    #[test]
    fn peeling_equals_value_iteration_bit_for_bit(
        mut system in prop_oneof![30 => system(40), 1 => tempting_system()],
        discount in prop_oneof![Just(1.0), Just(0.5), 0.01..1.0],
    ) {
        if discount < 1.0 {
            system.energy.iter_mut().for_each(|energy| *energy = energy.abs());
        }
        let graph = system.graph().discounted(discount)?;
        let (peeled, iterated) = (graph.solve(), graph.iterate(usize::MAX));
        prop_assert!(iterated.converged);
        prop_assert_eq!(bits(&peeled), bits(&iterated.values));
        let by_definition = (0..=system.states())
            .fold(system.energy.clone(), |values, _| system.operator(discount, &values));
        prop_assert_eq!(&peeled, &by_definition);
        prop_assert!(peeled.iter().zip(&system.energy).all(|(value, energy)| value >= energy));
    }

    #[test]
    fn the_operator_is_monotone(system in system(10), draws in vec((-3.0..5.0, 0.0..2.0), 40)) {
        let (low, high): (Vec<f64>, Vec<f64>) =
            draws[..system.energy.len()].iter().map(|(low, rise)| (*low, low + rise)).unzip();
        let (from_low, from_high) =
            (system.graph().apply_operator(&low)?, system.graph().apply_operator(&high)?);
        prop_assert_eq!(&from_low, &system.operator(1.0, &low));
        prop_assert!(from_low.iter().zip(from_high).all(|(&low, high)| low <= high));
    }

    #[test]
    fn every_sublevel_set_is_invariant(system in system(40)) {
        let values = system.graph().solve();
        for (pair, &level) in values.iter().enumerate().filter(|(_, level)| **level < INF) {
            let inside = |state| system.pairs_of(state).any(|next| values[next] <= level);
            prop_assert!(system.stays(pair, inside));
        }
    }

    #[test]
    fn no_invariant_set_is_larger(system in system(7)) {
        let values = system.graph().solve();
        for set in 1..1u32 << system.states() {
            let inside = |state: usize| set >> state & 1 == 1;
            let staying = |state| system.pairs_of(state).filter(|&pair| system.stays(pair, inside));
            let cost = |state| staying(state).map(|pair| system.energy[pair]).fold(INF, f64::min);
            // The lowest level at which this set of states can be kept.
            let level = (0..system.states()).filter(|&s| inside(s)).map(cost).fold(-INF, f64::max);
            for pair in (0..system.states()).flat_map(staying) {
                prop_assert!(values[pair] <= level.max(system.energy[pair]));
            }
        }
    }
}

#[test]
fn iteration_says_when_it_was_cut_short() {
    let graph = Graph::new(1, &[0.0, 0.0, 0.0, 7.0], &[1, 2, 3, 3]).unwrap();
    let cut = graph.iterate(2);
    assert_eq!((cut.values, cut.converged), (vec![0.0, 7.0, 7.0, 7.0], false));
    assert_eq!(graph.discounted(0.5).unwrap().solve(), [0.875, 1.75, 3.5, 7.0]);
}

#[test]
fn faults_name_their_state_and_action() {
    let nan = Graph::new(2, &[0.0, 0.0, f64::NAN, 0.0], &[0; 4]);
    assert!(matches!(nan, Err(Error::Argument(ArgumentError::Entry { row: 1, column: 0, .. }))));
    for stray in [2, -2] {
        let successors = [0, stray, 0, 0];
        let refused = Graph::new(2, &[0.0; 4], &successors);
        assert!(matches!(
            refused,
            Err(Error::Argument(ArgumentError::Entry { row: 0, column: 1, .. }))
        ));
    }
    assert!(Graph::new(2, &[0.0; 4], &[0; 3]).is_err() && Graph::new(0, &[], &[0; 0]).is_err());
    assert!(Graph::new(1, &[-1.0], &[0]).unwrap().discounted(0.9).is_err());
    assert!(Graph::new(3, &[], &[0; 0]).unwrap().solve().is_empty());
}
