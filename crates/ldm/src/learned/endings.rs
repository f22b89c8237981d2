//! Where episodes end: a network that tells, from a state, whether it is a failure or a finish.

use rand::RngExt;

use super::network::Loss;
use super::options::NetworkOptions;
use super::regression::{Regression, Report, train};
use super::scale::Scale;
use super::stream::Stream;
use super::transitions::{Ending, Transitions};
use crate::error::Error;

/// Where the network's outputs are: the log-odds of a failure, and of a finish.
pub(super) const FAILED: usize = 0;
pub(super) const FINISHED: usize = 1;
pub(super) const OUTPUTS: usize = 2;

/// The rows that are drawn from each kind.
const DRAWN: usize = 8000;
/// The steps just before an ending show where it starts.
const NEAR: usize = 4;

/// Endings are rare, so failures, finishes, the steps just before them and all other steps are
/// drawn alike. Near an ending the network therefore says so a little early.
pub(super) fn fit_endings(
    log: &Transitions,
    rows: &[usize],
    options: NetworkOptions,
    stream: Stream,
    report: Report,
) -> Result<Regression, Error> {
    let ends = |row: usize| matches!(log.endings[row], Some(Ending::Failed | Ending::Finished));
    let mut kinds: [Vec<usize>; 4] = Default::default();
    for &row in rows {
        let ahead = (row..log.len()).take(NEAR).take_while(|&row| log.continues(row));
        kinds[match log.endings[row] {
            Some(Ending::Failed) => 0,
            Some(Ending::Finished) => 1,
            _ if ahead.last().is_some_and(|last| ends(last + 1)) => 2,
            _ => 3,
        }]
        .push(row);
    }
    let (mut rng, mut drawn) = (stream.of(options.seed), Vec::new());
    for kind in kinds.iter().filter(|kind| !kind.is_empty()) {
        drawn.extend((0..DRAWN).map(|_| kind[rng.random_range(0..kind.len())]));
    }
    let states = log.next_states(drawn.iter().copied());
    let flags = |&row: &usize| {
        [Ending::Failed, Ending::Finished].map(|kind| f32::from(log.endings[row] == Some(kind)))
    };
    let inputs = Scale::of(&states, log.states);
    let tables = [inputs.standardise(&states), drawn.iter().flat_map(flags).collect()];
    let network = train(&tables, drawn.len(), Loss::Logistic, options, &mut rng, report)?;
    let mut outputs = Scale::unit(OUTPUTS);
    if kinds[1].is_empty() {
        // What never happened must not be foreseen far from the data, where it would end a rollout.
        (outputs.means[FINISHED], outputs.deviations[FINISHED]) = (-1.0, 1e-100);
    }
    Ok(Regression { inputs, outputs, network: Some(network), linear: None })
}
