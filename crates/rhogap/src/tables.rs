//! From the columns of a file to what `identify` takes.

use identify::{Clock, Motion, Names, Run, Samples};
use logs::{Episode, Note, ReadError, Recording, Table, Times, Timing};

use crate::error::Error;

/// Adds a recording's notes to `notes`, and gives its run and the rows that the samples came from.
pub(crate) fn run_of(
    name: String,
    recording: Recording,
    notes: &mut Vec<Note>,
) -> (Run, Vec<usize>) {
    let Recording { times, positions, inputs, rows, notes: own, .. } = recording;
    own.into_iter().for_each(|note| note.add_to(notes));
    let clock = match times {
        Times::Period(period) => Clock::Period(period),
        Times::Stamps(stamps) => Clock::Stamps(stamps),
    };
    (Run { name, clock, positions, inputs }, rows)
}

/// The request for the times, if there is one.
pub(crate) fn clock_request(timing: Option<Timing<'_>>) -> Option<&str> {
    if let Some(Timing::Column(request)) = timing { Some(request) } else { None }
}

/// What the model calls the results of some requests.
pub(crate) fn labels(requests: &[String]) -> Vec<String> {
    requests.iter().map(|request| logs::label(request).into()).collect()
}

/// Names the setting, where one is the cure.
pub(crate) fn with_setting(error: ReadError) -> Error {
    match error {
        ReadError::NoClock { .. } | ReadError::ClockCount { .. } => Error::setting("time", error),
        ReadError::EmptySpan { .. } => Error::setting("span", error),
        ReadError::NoPositions => Error::setting("position", error),
        _ => error.into(),
    }
}

/// Stacks the named columns of tables that already hold states and targets.
pub(crate) fn samples_of(tables: &[Table], names: &Names) -> Result<Samples, ReadError> {
    let [state_count, input_count, chains] =
        [&names.states, &names.inputs, &names.targets].map(Vec::len);
    let columns = [&names.states[..], &names.inputs, &names.targets].concat();
    let (mut states, mut inputs, mut targets) = (Vec::new(), Vec::new(), Vec::new());
    for table in tables {
        for row in table.rows(&columns)?.chunks(columns.len().max(1)) {
            let (state, rest) = row.split_at(state_count);
            let (input, target) = rest.split_at(input_count);
            states.extend(state);
            inputs.extend(input);
            targets.extend(target);
        }
    }
    Ok(Samples { chains, state_count, input_count, states, inputs, targets })
}

/// One episode for each stretch between gaps. If the run `failed`, so did its last episode.
pub(crate) fn episodes_of(motion: &Motion, failed: bool) -> Vec<Episode> {
    let mut episodes = Vec::new();
    for stretch in motion.stretches() {
        let mut episode = Episode::default();
        for &[(state, action), (next, _)] in stretch.collect::<Vec<_>>().array_windows() {
            episode.states.extend(state);
            episode.actions.extend(action);
            episode.next.extend(next);
        }
        episodes.push(episode);
    }
    if let Some(last) = episodes.last_mut() {
        last.failed = failed;
    }
    episodes
}

#[cfg(test)]
mod tests {
    use identify::LogOptions;

    use super::*;

    fn table(text: &str) -> Table {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        Table::read(&file).unwrap()
    }

    #[test]
    fn tables_are_stacked_by_name() {
        let tables = ["y,u,x\n1,2,3\n", "x,u,y\n6,5,4\n"].map(table);
        let [states, inputs, targets] = ["x", "u", "y"].map(|name| vec![name.into()]);
        let found = samples_of(&tables, &Names { states, inputs, targets }).unwrap();
        assert_eq!(
            [found.states, found.inputs, found.targets],
            [[3.0, 6.0], [2.0, 5.0], [1.0, 4.0]]
        );
    }

    #[test]
    fn a_gap_ends_an_episode_and_only_the_last_fails() {
        let times: Vec<f64> = (0..200).chain(300..500).map(f64::from).collect();
        let (positions, inputs) = (vec![times.clone()], vec![times.clone()]);
        let run = Run { name: "ramp".into(), clock: Clock::Stamps(times), positions, inputs };
        let motion = Motion::new(&run, &LogOptions::default()).unwrap().into_result().unwrap();
        let [first, second] = &episodes_of(&motion, true)[..] else { panic!("not two episodes") };
        assert!(!first.failed && second.failed);
        assert_eq!(first.states[2..], first.next[..first.next.len() - 2]);
    }
}
