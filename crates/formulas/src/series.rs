//! Taylor arithmetic, on points and on intervals alike.
//!
//! Most rules come from one recurrence: if w′ = g u′, then wₖ = (1/k) Σⱼ j uⱼ gₖ₋ⱼ over j = 1..k.

use std::array::from_fn;

use crate::scalar::{Scalar, whole};
use crate::tree::{Algebra, Binary, Unary};

/// The first `N` Taylor coefficients of a function: term k is derivative k over k!.
#[derive(Clone, Copy)]
pub(crate) struct Series<T, const N: usize> {
    terms: [T; N],
    /// How many terms mean anything: one past a jump, two past a kink. It is counted apart from the
    /// terms, where a product with zero would erase it.
    known: usize,
}

impl<T: Scalar, const N: usize> Series<T, N> {
    /// The variable of differentiation, at `value`.
    pub(crate) fn variable(value: T) -> Self {
        let mut series = Self::flat(value);
        if let Some(slope) = series.terms.get_mut(1) {
            *slope = T::constant(1.0);
        }
        series
    }

    pub(crate) fn flat(value: T) -> Self {
        Self { terms: from_fn(|k| if k == 0 { value } else { T::constant(0.0) }), known: N }
    }

    /// Derivative `k`, or [`Scalar::UNKNOWN`].
    pub(crate) fn derivative(&self, k: usize) -> T {
        if k < self.known { scaled(self.terms[k], (1..=k).product()) } else { T::UNKNOWN }
    }

    /// The larger of two series if `larger`, else the smaller.
    fn extreme(self, other: Self, larger: bool, value: T) -> Self {
        match self.terms[0].is_above(other.terms[0]) {
            Some(above) if above == larger => self,
            Some(_) => other,
            None => Self {
                terms: from_fn(
                    |k| if k == 0 { value } else { self.terms[k].either(other.terms[k]) },
                ),
                known: self.known.min(other.known).min(2),
            },
        }
    }

    fn negated(self) -> Self {
        Self { terms: self.terms.map(|term| -term), ..self }
    }

    /// The series with these terms, known up to the first derivative that is not bounded.
    fn checked(terms: [T; N], known: usize) -> Self {
        Self { terms, known: (1..known).find(|&k| terms[k].is_unbounded()).unwrap_or(known) }
    }
}

impl<T: Scalar, const N: usize> Algebra for Series<T, N> {
    #[inline]
    fn constant(value: f64) -> Self {
        Self::flat(T::constant(value))
    }

    fn unary(self, operation: Unary) -> Option<Self> {
        let u = &self.terms;
        let value = u[0].unary(operation)?;
        // Otherwise sqrt(x1) would have the slope 0/0 along x2, at x1 = 0.
        if u[1..].iter().all(|term| term.is_flat()) {
            return Some(Self { known: self.known, ..Self::flat(value) });
        }
        let terms = match operation {
            Unary::Negate => return Some(self.negated()),
            Unary::Abs => return Some(self.extreme(self.negated(), true, value)),
            Unary::Sign => {
                let may_jump = u[0].is_above(T::constant(0.0)).is_none();
                return Some(Self { known: if may_jump { 1 } else { N }, ..Self::flat(value) });
            }
            Unary::Power(exponent) => power(u, value, exponent),
            Unary::Sqrt => power(u, value, 0.5),
            Unary::Exp => grown(value, |w, k| integral_term(u, w, k)),
            Unary::Sin => oscillation(u, value, u[0].unary(Unary::Cos)?, true),
            Unary::Cos => oscillation(u, value, -u[0].unary(Unary::Sin)?, true),
            Unary::Sinh => oscillation(u, value, u[0].unary(Unary::Cosh)?, false),
            Unary::Cosh => oscillation(u, value, u[0].unary(Unary::Sinh)?, false),
            Unary::Tan => tangent(u, value, T::constant(1.0) + value.powi(2), false),
            // 1 − tanh² would lose its digits where tanh saturates.
            Unary::Tanh => tangent(u, value, u[0].unary(Unary::Cosh)?.powi(-2), true),
            Unary::Ln => integral(u, value, &power_of(u, -1.0)),
            Unary::Atan => integral(u, value, &power_of(&one_and_square(u, false), -1.0)),
            Unary::Asin => integral(u, value, &power_of(&one_and_square(u, true), -0.5)),
            Unary::Acos => {
                integral(&u.map(|u| -u), value, &power_of(&one_and_square(u, true), -0.5))
            }
        };
        Some(Self::checked(terms, self.known))
    }

    #[inline]
    fn binary(self, operation: Binary, other: Self) -> Option<Self> {
        let (a, b) = (&self.terms, &other.terms);
        let value = a[0].binary(operation, b[0])?;
        let terms = match operation {
            Binary::Add => grown(value, |_, k| a[k] + b[k]),
            Binary::Subtract => grown(value, |_, k| a[k] - b[k]),
            Binary::Multiply => grown(value, |_, k| convolution(a, b, 0, k)),
            Binary::Divide => grown(value, |w, k| (a[k] - convolution(b, w, 1, k)) / b[0]),
            Binary::Min => return Some(self.extreme(other, false, value)),
            Binary::Max => return Some(self.extreme(other, true, value)),
        };
        Some(Self::checked(terms, self.known.min(other.known)))
    }
}

#[inline]
fn scaled<T: Scalar>(term: T, factor: usize) -> T {
    if factor == 1 { term } else { term * T::constant(factor as f64) }
}

#[inline]
fn negated_if<T: Scalar>(negate: bool, term: T) -> T {
    if negate { -term } else { term }
}

/// The terms that start with `value`, each later one found from those before it.
#[inline]
fn grown<T: Scalar, const N: usize>(value: T, mut next: impl FnMut(&[T; N], usize) -> T) -> [T; N] {
    let mut terms = [value; N];
    for k in 1..N {
        terms[k] = next(&terms, k);
    }
    terms
}

/// Σⱼ aⱼ bₖ₋ⱼ over j = `first`..k.
#[inline]
fn convolution<T: Scalar>(a: &[T], b: &[T], first: usize, k: usize) -> T {
    (first + 1..k + 1).fold(a[first] * b[k - first], |sum, j| sum + a[j] * b[k - j])
}

/// Term k of w, where w′ = g u′.
#[inline]
fn integral_term<T: Scalar>(u: &[T], g: &[T], k: usize) -> T {
    let sum = (2..k + 1).fold(u[1] * g[k - 1], |sum, j| sum + scaled(u[j], j) * g[k - j]);
    if k == 1 { sum } else { sum / T::constant(k as f64) }
}

fn integral<T: Scalar, const N: usize>(u: &[T; N], value: T, g: &[T; N]) -> [T; N] {
    grown(value, |_, k| integral_term(u, g, k))
}

/// w with w′ = g u′ and g′ = ∓w u′: minus for the circular functions, plus for the hyperbolic.
fn oscillation<T: Scalar, const N: usize>(
    u: &[T; N],
    value: T,
    slope: T,
    circular: bool,
) -> [T; N] {
    let mut g = [slope; N];
    grown(value, |w, k| {
        if k > 1 {
            g[k - 1] = negated_if(circular, integral_term(u, w, k - 1));
        }
        integral_term(u, &g, k)
    })
}

/// w with w′ = (1 ± w²) u′.
fn tangent<T: Scalar, const N: usize>(u: &[T; N], value: T, slope: T, minus: bool) -> [T; N] {
    let mut g = [slope; N];
    grown(value, |w, k| {
        if k > 1 {
            g[k - 1] = negated_if(minus, convolution(w, w, 0, k - 1));
        }
        integral_term(u, &g, k)
    })
}

/// 1 ± u².
fn one_and_square<T: Scalar, const N: usize>(u: &[T; N], minus: bool) -> [T; N] {
    let value = T::constant(1.0) + negated_if(minus, u[0].powi(2));
    grown(value, |_, k| negated_if(minus, convolution(u, u, 0, k)))
}

fn power_of<T: Scalar, const N: usize>(u: &[T; N], exponent: f64) -> [T; N] {
    power(u, u[0].unary(Unary::Power(exponent)).unwrap_or(T::UNKNOWN), exponent)
}

/// uᵖ = Σⱼ C(p, j) u₀ᵖ⁻ʲ (u − u₀)ʲ. The usual recurrence divides by u₀, so it would fail for t² at 0.
fn power<T: Scalar, const N: usize>(u: &[T; N], value: T, exponent: f64) -> [T; N] {
    let zero = T::constant(0.0);
    let mut w = grown(value, |_, _| zero);
    // (u − u₀)ʲ, whose terms below j are zero and never read.
    let mut offset = *u;
    let mut binomial = T::constant(exponent);
    let whole = whole(exponent);
    for j in 1..N {
        if whole == Some(j as i32 - 1) {
            break;
        }
        if j > 1 {
            let lowered = T::constant(exponent) - T::constant((j - 1) as f64);
            binomial = binomial * lowered / T::constant(j as f64);
            for k in (j..N).rev() {
                offset[k] = convolution(&u[1..], &offset[j - 1..], 0, k - j);
            }
        }
        let lowered_power = match whole {
            Some(exponent) => u[0].powi(exponent - j as i32),
            None => u[0].pow(T::constant(exponent) - T::constant(j as f64)),
        };
        if lowered_power.is_unbounded() {
            w[j..].fill(T::UNKNOWN);
            break;
        }
        let factor = binomial * lowered_power;
        for k in j..N {
            w[k] = w[k] + factor * offset[k];
        }
    }
    w
}
