//! The stretches of the reference over which an arm is expanded about one centre, and the band for them.

use identify::Arm;
use numerics::Interval;

use super::timeline::Timeline;
use crate::arm::band::ArmBand;

/// How far all the joints together move in a span, in radians or metres. A cell's remainders grow
/// with the square of that.
const TRAVEL: f64 = 0.06;
const FEWEST_SPANS: usize = 64;

pub(super) struct Span {
    /// The slice after its last.
    pub(super) end: usize,
    /// The range of each state of the reference, and then of each acceleration.
    pub(super) reference: Vec<Interval>,
}

/// They depend on the reference and the sampling alone, as the choice of a band's sums must.
pub(crate) struct Spans {
    pub(super) spans: Vec<Span>,
    pub(crate) band: ArmBand,
}

impl Spans {
    pub(super) fn new(arm: &Arm, timeline: &Timeline, delta: f64) -> Self {
        let (joints, longest) = (arm.joints(), timeline.slices.div_ceil(FEWEST_SPANS));
        let (mut spans, mut start) = (Vec::<Span>::new(), 0);
        for slice in 0..timeline.slices {
            let mut here = timeline.around(slice, &vec![Interval::ZERO; 2 * joints]);
            here.extend((0..joints).map(|joint| timeline.reference(slice, joint)[2]));
            let joined = spans.last().map(|last| {
                last.reference
                    .iter()
                    .zip(&here)
                    .map(|(old, &new)| old.hull(new))
                    .collect::<Vec<_>>()
            });
            let travel = |ranges: &[Interval]| {
                ranges.iter().step_by(2).take(joints).map(|range| range.width()).sum::<f64>()
            };
            match joined.filter(|ranges| travel(ranges) <= TRAVEL && slice < start + longest) {
                Some(ranges) => (here, _) = (ranges, spans.pop()),
                None => start = slice,
            }
            spans.push(Span { end: slice + 1, reference: here });
        }
        Self { band: ArmBand::new(arm, spans.len(), delta), spans }
    }
}
