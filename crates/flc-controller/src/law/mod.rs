//! The control laws.
//!
//! Both work on the error e = x − x_d, chain by chain, and make it obey e⁽ⁿ⁾ = J₀·e + W + d. J₀ is
//! the model's mean slope along the reference, W is the *push* that feedback asks for, and d is all
//! that the law doesn't know of. [`chain`] is the linear part, which gives W. [`controller`] finds
//! the inputs that deliver it.

pub(crate) mod chain;
pub(crate) mod clock;
pub(crate) mod controller;
pub(crate) mod design;
pub(crate) mod lanes;
pub(crate) mod matrix;
pub(crate) mod monitor;
