//! Random formulas.

use proptest::prelude::*;
use proptest::sample::select;

const FUNCTIONS: [&str; 15] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "exp", "log", "sqrt",
    "abs", "sign", "-",
];
const EXPONENTS: [&str; 8] = ["0", "1", "2", "3", "-1", "-2", "0.5", "2.5"];

/// A formula in `variables` that uses every operation. Its constant parts may be undefined.
pub(crate) fn formula(variables: &'static [&'static str]) -> impl Strategy<Value = String> {
    let leaf =
        prop_oneof![3 => select(variables), 1 => select(&["0", "1", "0.3", "2.5", "pi"][..])];
    leaf.prop_map(String::from).prop_recursive(4, 12, 2, |inner| {
        let pair = || (inner.clone(), inner.clone());
        prop_oneof![
            5 => (select(&FUNCTIONS[..]), inner.clone()).prop_map(|(f, a)| format!("{f}({a})")),
            2 => (inner.clone(), select(&EXPONENTS[..])).prop_map(|(a, p)| format!("({a})^{p}")),
            5 => (pair(), "[-+*/^]").prop_map(|((a, b), operator)| format!("({a}){operator}({b})")),
            1 => (pair(), "min|max").prop_map(|((a, b), f)| format!("{f}({a}, {b})")),
        ]
    })
}
