//! Round numbers along an axis, and their labels.

use crate::axis::Axis;
use crate::text::{self, TICK_SIZE};

pub(crate) struct Tick {
    /// Pixels from the axis's low end.
    pub(crate) offset: f64,
    /// Empty for a minor tick.
    pub(crate) label: String,
}

pub(crate) fn widest(ticks: &[Tick]) -> f64 {
    ticks.iter().map(|tick| text::width(&tick.label, TICK_SIZE)).fold(0.0, f64::max)
}

pub(crate) fn vertical(axis: &Axis) -> Vec<Tick> {
    spaced(axis, 30.0)
}

/// Ticks far enough apart for their labels to stand side by side.
pub(crate) fn horizontal(axis: &Axis) -> Vec<Tick> {
    spaced(axis, (widest(&spaced(axis, 44.0)) + 14.0).max(44.0))
}

/// Name k stands at the value k.
pub(crate) fn named(axis: &Axis, names: &[String]) -> Vec<Tick> {
    within(axis, names.iter().enumerate().map(|(k, name)| (k as f64, name.clone())))
}

fn within(axis: &Axis, ticks: impl Iterator<Item = (f64, String)>) -> Vec<Tick> {
    ticks
        .map(|(value, label)| Tick { offset: axis.offset(value), label })
        .filter(|tick| (-0.01..=axis.length + 0.01).contains(&tick.offset))
        .collect()
}

/// Labelled ticks about `gap` pixels apart, or more.
fn spaced(axis: &Axis, gap: f64) -> Vec<Tick> {
    let count = (axis.length / gap).max(2.0);
    if axis.log && axis.span() >= 0.9 { decades(axis, count) } else { even(axis, count) }
}

fn even(axis: &Axis, count: f64) -> Vec<Tick> {
    let (lo, hi) = (axis.value_at(0.0), axis.value_at(1.0));
    let least = ((hi - lo) / count).clamp(f64::MIN_POSITIVE, 1e307);
    let power = least.log10().floor() as i32;
    let (digit, power) = [(1, power), (2, power), (5, power)]
        .into_iter()
        .find(|&(digit, power)| number(digit, power) >= least)
        .unwrap_or((1, power + 1));
    let first = (lo / number(digit, power)).floor() as i64;
    let multiples = (0..count as i64 + 3).map(|k| first.saturating_add(k).saturating_mul(digit));

    let size = lo.abs().max(hi.abs());
    // Where the ticks differ only in late digits, a power of ten would make the labels longer.
    let plain = (2e-3..1e6).contains(&size) || (size > 1e3 * (hi - lo) && power.abs() < 10);
    let label = |m| if plain { decimal(m, power) } else { scientific(m, power) };
    within(axis, multiples.map(|m| (number(m, power), label(m))))
}

fn decades(axis: &Axis, count: f64) -> Vec<Tick> {
    let stride = (axis.span() / count).ceil() as i32;
    let plain = axis.ends[0] > -3.0 && axis.ends[1] < 4.5;
    let labelled: &[i64] = if axis.span() < (count / 3.0).min(2.0) { &[1, 2, 5] } else { &[1] };
    let last_digit = if stride == 1 { 9 } else { 1 };
    let powers = axis.ends[0].floor() as i32..=axis.ends[1].ceil() as i32;
    let ticks =
        powers.filter(|power| axis.span() < 40.0 || power % stride == 0).flat_map(|power| {
            (1..=last_digit).map(move |digit| {
                let label = match power % stride == 0 && labelled.contains(&digit) {
                    true if plain => decimal(digit, power),
                    true => scientific(digit, power),
                    false => String::new(),
                };
                (number(digit, power), label)
            })
        });
    within(axis, ticks)
}

fn number(mantissa: i64, power: i32) -> f64 {
    mantissa as f64 * 10f64.powf(power.into())
}

fn decimal(mantissa: i64, power: i32) -> String {
    format!("{:.*}", (-power).max(0) as usize, number(mantissa, power)).replace('-', "−")
}

fn scientific(mantissa: i64, power: i32) -> String {
    let Some(shift) = mantissa.unsigned_abs().checked_ilog10() else { return "0".into() };
    let superscript = |c: char| match c.to_digit(10) {
        Some(digit) => ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'][digit as usize],
        None => '⁻',
    };
    let exponent: String = (power + shift as i32).to_string().chars().map(superscript).collect();
    match (mantissa as f64 / 10i64.pow(shift) as f64).to_string().replace('-', "−").as_str() {
        "1" => format!("10{exponent}"),
        "−1" => format!("−10{exponent}"),
        leading => format!("{leading}×10{exponent}"),
    }
}
