//! Error bounds for Gaussian process regression that hold everywhere at once.
