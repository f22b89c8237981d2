//! A kd-tree in any dimension, the M-fill distance and the rho-gap.
