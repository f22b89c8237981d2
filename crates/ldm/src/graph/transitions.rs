//! What the solver needs to know of a finite system.

/// A finite system, whose successors needn't be stored as lists.
pub(crate) trait Transitions: Sync {
    /// How often a state looks through all its actions before it sorts them. That pays only where
    /// successors are quick to find.
    const SCANS: u32 = 0;

    fn states(&self) -> usize;

    fn actions(&self) -> usize;

    fn energy(&self, state: usize, action: usize) -> f64;

    /// An action of least energy. Those that can leave the system may be passed over.
    fn cheapest(&self, state: usize) -> Option<usize> {
        let by_energy =
            |&a: &usize, &b: &usize| self.energy(state, a).total_cmp(&self.energy(state, b));
        (0..self.actions()).min_by(by_energy)
    }

    /// Visits each action with its energy, and the largest of `values` among its successors.
    #[inline]
    fn each_action(&self, state: usize, values: &[f64], visit: impl FnMut(usize, f64, f64))
    where
        Self: Sized,
    {
        each_action(self, state, values, visit);
    }

    /// Visits every successor and returns true, or returns false if the pair can leave the system.
    fn successors(&self, state: usize, action: usize, visit: impl FnMut(usize)) -> bool;
}

/// [`Transitions::each_action`] for any system.
#[inline]
pub(super) fn each_action(
    system: &impl Transitions,
    state: usize,
    values: &[f64],
    mut visit: impl FnMut(usize, f64, f64),
) {
    for action in 0..system.actions() {
        visit(action, system.energy(state, action), onward_value(system, state, action, values));
    }
}

/// The largest of `values` among a pair's successors.
#[inline]
pub(crate) fn onward_value(
    system: &impl Transitions,
    state: usize,
    action: usize,
    values: &[f64],
) -> f64 {
    let mut worst = f64::NEG_INFINITY;
    let stays = system.successors(state, action, |next| {
        worst = if values[next] > worst { values[next] } else { worst };
    });
    if stays { worst } else { f64::INFINITY }
}
