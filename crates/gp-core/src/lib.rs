//! Gaussian process regression for control-affine systems, dense or reduced-rank with a proven error.
