//! Putting rows in the order of time.

use super::series::quantile;

/// A clock has started again if it goes over the same times for this many rows. Fewer have only arrived late.
const RESTART_ROWS: usize = 8;
/// Where more than one step in this many goes back, the rows are in no order at all.
const SHUFFLED: usize = 4;

#[derive(Default)]
pub(super) struct Ordered {
    /// The rows of each stretch over which the clock never goes back.
    pub(super) stretches: Vec<Vec<usize>>,
    /// How many rows were turned round.
    pub(super) reversed: usize,
    /// How many rows were then moved.
    pub(super) sorted: usize,
}

/// Orders some `rows` of a `clock`. If they have a `position`, they are sorted only if that doesn't
/// lengthen its path: otherwise the stamps are at fault, and not the order.
pub(super) fn order(mut rows: Vec<usize>, clock: &[f64], position: Option<&[f64]>) -> Ordered {
    let falls = |pair: &[usize]| clock[pair[1]] < clock[pair[0]];
    let mut descents = rows.windows(2).filter(|pair| falls(pair)).count();
    if descents == 0 {
        return Ordered { stretches: vec![rows], ..Ordered::default() };
    }
    let mut ordered = Ordered::default();
    let ascents = rows.windows(2).filter(|pair| clock[pair[1]] > clock[pair[0]]).count();
    if descents > ascents {
        rows.reverse();
        (ordered.reversed, descents) = (rows.len(), ascents);
    }
    let restarts = |&at: &usize| {
        let (before, after) = (&rows[at.saturating_sub(RESTART_ROWS)..at], &rows[at..]);
        after.iter().take(RESTART_ROWS).all(|&row| clock[row] < clock[rows[at - 1]])
            && before.iter().all(|&row| clock[row] >= clock[rows[at]])
            && before.len().min(after.len()) >= RESTART_ROWS
    };
    let is_one_run = descents * SHUFFLED > rows.len() || fit_together(&rows, clock);
    let mut start = 0;
    for end in (1..rows.len()).filter(|at| !is_one_run && restarts(at)).chain([rows.len()]) {
        let logged = &rows[std::mem::replace(&mut start, end)..end];
        let mut sorted = logged.to_vec();
        sorted.sort_by(|&a, &b| clock[a].total_cmp(&clock[b]));
        if position.is_none_or(|position| path(&sorted, position) <= path(logged, position)) {
            ordered.sorted += sorted.iter().zip(logged).filter(|(new, old)| new != old).count();
            ordered.stretches.push(sorted);
        } else {
            ordered.stretches.extend(logged.chunk_by(|&a, &b| clock[a] <= clock[b]).map(Vec::from));
        }
    }
    ordered
}

/// Whether sorting would bring no more rows close together, as it would if two runs overlapped.
fn fit_together(rows: &[usize], clock: &[f64]) -> bool {
    let mut times: Vec<f64> = rows.iter().map(|&row| clock[row]).collect();
    let steps = |times: &[f64]| times.windows(2).map(|pair| pair[1] - pair[0]).collect::<Vec<_>>();
    let logged = steps(&times);
    let close = 0.0..0.5 * quantile(logged.iter().copied().filter(|&step| step > 0.0), 0.5);
    let crowded = |steps: &[f64]| steps.iter().filter(|&step| close.contains(step)).count();
    times.sort_by(f64::total_cmp);
    crowded(&steps(&times)) <= crowded(&logged)
}

/// The sum of the squared changes from row to row.
fn path(rows: &[usize], position: &[f64]) -> f64 {
    let known = || rows.iter().map(|&row| position[row]).filter(|value| value.is_finite());
    known().zip(known().skip(1)).map(|(from, to)| (to - from).powi(2)).sum()
}
