//! From data to pixels along one direction.

/// Data beyond this size is treated as off the axis, so that no span overflows.
const LARGEST: f64 = 1e300;
/// How far off the panel a point may be placed, in pixels. Renderers fail on huge coordinates.
const FAR: f64 = 1e5;

/// What the user asked of an axis or a colour bar.
#[derive(Clone, Debug, Default)]
pub(crate) struct AxisOptions {
    pub(crate) label: String,
    pub(crate) limits: Option<[f64; 2]>,
    pub(crate) log: bool,
    pub(crate) categories: Vec<String>,
}

impl AxisOptions {
    /// Whether `value` is inside the limits that were given, if any.
    pub(crate) fn admits(&self, value: f64) -> bool {
        self.limits.is_none_or(|[a, b]| !(value < a.min(b) || value > a.max(b)))
    }

    /// The axis of `length` pixels that holds `values`, with a share `padding` to spare at each end.
    pub(crate) fn fit(&self, values: impl Iterator<Item = f64>, padding: f64, length: f64) -> Axis {
        let mut axis = Axis { ends: [0.0, 1.0], log: self.log, length };
        let usable = |value: f64| {
            let scaled = axis.scaled(value);
            (value.abs() <= LARGEST && scaled.abs() <= LARGEST).then_some(scaled)
        };
        let span = values
            .filter_map(usable)
            .map(|v| [v, v])
            .reduce(|[lo, hi], [v, _]| [lo.min(v), hi.max(v)]);
        let [lo, hi] = span.unwrap_or(axis.ends);
        let margin = padding * (hi - lo);
        let [given_lo, given_hi] = self.limits.map_or([None; 2], |limits| limits.map(usable));
        let (a, b) = (given_lo.unwrap_or(lo - margin), given_hi.unwrap_or(hi + margin));
        axis.ends = with_room(a.min(b), a.max(b), self.log);
        axis
    }
}

/// Widens a span that is too narrow for ticks to tell its ends apart.
fn with_room(lo: f64, hi: f64, log: bool) -> [f64; 2] {
    let size = lo.abs().max(hi.abs()).max(if log { 1.0 } else { 0.0 });
    if hi - lo > (1e-12 * size).max(1.0 / LARGEST) {
        return [lo, hi];
    }
    let margin = if log || size < 1e10 / LARGEST { 1.0 } else { 0.1 * size };
    [lo - margin, hi + margin]
}

#[derive(Clone, Copy)]
pub(crate) struct Axis {
    /// Rising, and as powers of ten on a log axis.
    pub(crate) ends: [f64; 2],
    pub(crate) log: bool,
    pub(crate) length: f64,
}

impl Axis {
    /// On a log axis, zero and negative values are at minus infinity.
    pub(crate) fn scaled(&self, value: f64) -> f64 {
        match self.log {
            true if value <= 0.0 => f64::NEG_INFINITY,
            true => value.log10(),
            false => value,
        }
    }

    pub(crate) fn span(&self) -> f64 {
        self.ends[1] - self.ends[0]
    }

    /// Pixels from the low end. Infinite values land far off the panel, and NaN stays NaN.
    pub(crate) fn offset(&self, value: f64) -> f64 {
        ((self.scaled(value) - self.ends[0]) / self.span() * self.length).clamp(-FAR, FAR)
    }

    /// The value at `share` of the way along.
    pub(crate) fn value_at(&self, share: f64) -> f64 {
        let scaled = self.ends[0] + share * self.span();
        if self.log { 10f64.powf(scaled) } else { scaled }
    }
}

/// The two axes of a panel. Its origin is the top left corner.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub(crate) x: Axis,
    pub(crate) y: Axis,
}

impl Frame {
    pub(crate) fn corner(&self) -> [f64; 2] {
        [self.x.length, self.y.length]
    }

    /// Where an edge or the end of a bar goes: it may be infinite, but not NaN.
    pub(crate) fn reach(&self, x: f64, y: f64) -> Option<[f64; 2]> {
        let point = [self.x.offset(x), self.y.length - self.y.offset(y)];
        point.iter().all(|pixel| !pixel.is_nan()).then_some(point)
    }

    /// Where a point goes, if it has a place on these axes.
    pub(crate) fn place(&self, x: f64, y: f64) -> Option<[f64; 2]> {
        self.reach(x, y).filter(|_| self.x.scaled(x).is_finite() && self.y.scaled(y).is_finite())
    }
}
