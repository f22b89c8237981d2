//! The columns of a log, and what those of offline reinforcement learning mean when none are named.

use logs::Table;
use serde::{Deserialize, Serialize};

pub(super) const STATES: &str = "observations";
pub(super) const ACTIONS: &str = "actions";
/// What D4RL, Minari and Gymnasium call the flags of an episode that ended, and of one that was cut.
const ENDED: [&str; 3] = ["terminals", "terminations", "terminated"];
const CUT: [&str; 3] = ["timeouts", "truncations", "truncated"];

/// The columns that are read if they are there.
pub(super) const USUAL_COLUMNS: [&[&str]; 3] = [&ENDED, &CUT, &["next_observations"]];

/// The columns of a log. Give `states` or `positions`, not both. A matrix may be named whole.
///
/// Those of Minari and D4RL need no names: `observations`, `actions`, `next_observations` and the flags
/// of ended and cut episodes are used where nothing else is named.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LdmColumns {
    /// The states.
    pub states: Vec<String>,
    /// Positions, whose derivatives are estimated as [`Data::read_logs`](crate::Data::read_logs) does.
    pub positions: Vec<String>,
    /// The actions.
    pub actions: Vec<String>,
    /// The next states. Without them, each row leads to the one after it.
    pub next: Vec<String>,
    /// An episode ends wherever this number changes, and at the end of each file.
    pub episode: Option<String>,
    /// A row where this isn't 0 is a failure, and ends its episode.
    pub terminal: Option<String>,
    /// A row where this isn't 0 finished the job, as a landing does, and ends its episode.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finished: Option<String>,
    /// A row where this isn't 0 is the last of its episode, as at a time limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub truncated: Option<String>,
    /// The times, if not in a column called `time` or `t`. Rows are never paired across a gap.
    pub time: Option<String>,
    /// The seconds between the rows of positions, in place of times.
    pub dt: Option<f64>,
}

/// Fills in what a `table` of states shows, and notes what was assumed.
pub(super) fn completed(
    mut columns: LdmColumns,
    table: &Table,
    notes: &mut Vec<String>,
) -> LdmColumns {
    let mut note = |text: String| {
        if !notes.contains(&text) {
            notes.push(text);
        }
    };
    let next: Vec<_> = columns.states.iter().map(|state| format!("next_{state}")).collect();
    let are_observations = columns.states.iter().all(|state| state.starts_with(STATES));
    if columns.next.is_empty() && are_observations && next.iter().all(|name| table.has(name)) {
        columns.next = next;
    }
    let ended = ENDED.into_iter().find(|name| table.has(name));
    if let (Some(name), None, None) = (ended, &columns.terminal, &columns.finished) {
        note(format!(
            "`{name}` is taken to mark failures: if it marks success, name it as finished"
        ));
        columns.terminal = Some(name.into());
    }
    let cut = CUT.into_iter().find(|name| columns.truncated.is_none() && table.has(name));
    cut.inspect(|name| note(format!("`{name}` is taken to mark where episodes were cut")));
    // Whatever else it means, an episode that ended doesn't lead to the next row.
    if columns.truncated.is_none() {
        let flags: Vec<_> = ended.into_iter().chain(cut).collect();
        columns.truncated = (!flags.is_empty()).then(|| flags.join(" + "));
    }
    columns
}
