//! Typed-in expressions with values, derivatives and interval bounds.
