//! A fit's doubts about its log, as clauses.

use crate::evidence::InputPath;
use crate::names::Names;

pub(super) fn doubts(path: &InputPath, names: &Names, better_order: Option<usize>) -> Vec<String> {
    const NO_DEFAULT: &str = "so a certificate needs a stated disturbance";
    let mut doubts: Vec<String> = Vec::new();
    doubts.extend(
        path.delay_doubt.map(|doubt| format!("{doubt}. A certificate needs a stated delay")),
    );
    if let Some(lag) = path.lag.filter(|lag| lag.matters() && !lag.is_state) {
        doubts.push(format!(
            "the input lags by {:.3} s, and this model has no state for that, {NO_DEFAULT}. Fit at \
             order {}, or leave the order and the prior open",
            lag.time_constant_s,
            names.order() + 1
        ));
    }
    if let Some(state) = path.missing_state {
        let (target, percent) = (&names.targets[state.chain], 100.0 * state.share);
        let kind = if state.is_unstable { ", which acts like an unstable one" } else { "" };
        let consequence = if state.matters() { format!(", {NO_DEFAULT}") } else { String::new() };
        doubts.push(format!(
            "a state is missing{kind}: {percent:.0}% of the input's effect on {target} goes through \
             it{consequence}. Look for another joint, a flexible part or an actuator's own dynamics"
        ));
    }
    doubts.extend(better_order.map(|order| format!("order {order} explains this log far better")));
    doubts
}
