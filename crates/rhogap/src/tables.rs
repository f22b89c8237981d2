//! From the columns of a file to what `identify` takes.

use identify::{Clock, Motion, Names, Run, Samples};
use logs::{Episode, ReadError, Table};

/// Where a log's [`Clock`] comes from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Timing<'a> {
    /// A fixed period, in seconds.
    Period(f64),
    /// A column of times, read by [`Table::seconds`], or a scalar such as `Ts` that holds the period.
    Column(&'a str),
}

/// Takes the named columns of a raw log.
pub(crate) fn run_of(
    table: &Table,
    positions: &[String],
    inputs: &[String],
    timing: Timing,
) -> Result<Run, ReadError> {
    let mut names: Vec<&str> = positions.iter().chain(inputs).map(String::as_str).collect();
    let clock = match timing {
        Timing::Period(period) => Clock::Period(period),
        Timing::Column(name) => match table.scalar(name) {
            Ok(period) => Clock::Period(period * table.seconds_per_unit(name)?.unwrap_or(1.0)),
            Err(_) => {
                names.push(name);
                Clock::Stamps(table.seconds(name)?)
            }
        },
    };
    let mut columns = table.columns(&names)?.into_iter().map(<[f64]>::to_vec);
    Ok(Run {
        name: table.path().display().to_string(),
        clock,
        positions: columns.by_ref().take(positions.len()).collect(),
        inputs: columns.take(inputs.len()).collect(),
    })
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
    fn a_scalar_column_gives_the_period() {
        let table = table("q,u,Ts [ms]\n1,2,25\n3,4,\n");
        let run = run_of(&table, &["q".into()], &["u".into()], Timing::Column("Ts")).unwrap();
        assert_eq!((run.clock, run.inputs), (Clock::Period(0.025), vec![vec![2.0, 4.0]]));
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
