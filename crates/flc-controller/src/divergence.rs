//! When a run has lost its reference.

use numerics::Interval;

use crate::model::Model;
use crate::task::tracking::Tracking;

/// No loop that works is off by this many times all the travel that is known of its plant.
const LOST: f64 = 10.0;
const INSTANTS: u32 = 256;

/// For each chain, the position error past which a run has diverged.
///
/// The travel is that of the model's rows and the reference together, plus the initial error. A
/// model with no rows has a length scale in their place.
pub(crate) fn lost_beyond(
    model: &Model,
    tracking: &Tracking,
    duration: f64,
    initial_error: &[f64],
) -> Vec<f64> {
    let (rows, scales) = (model.rows(), model.shortest_lengthscales());
    let of_chain = |chain: usize| {
        let position = chain * model.order();
        let times = (0..=INSTANTS).map(|step| duration * f64::from(step) / f64::from(INSTANTS));
        let desired = times.map(|time| tracking.derivatives(chain, 0, time)[0]);
        let seen = rows.x().iter().skip(position).step_by(model.states()).copied().chain(desired);
        let seen = seen.filter(|x| x.is_finite()).map(Interval::point).reduce(Interval::hull);
        let unseen = if rows.is_empty() { scales[position] } else { 0.0 };
        let start = initial_error.get(position).map_or(0.0, |error| error.abs());
        LOST * (seen.map_or(0.0, Interval::width) + unseen + start)
    };
    (0..model.chains()).map(of_chain).collect()
}
