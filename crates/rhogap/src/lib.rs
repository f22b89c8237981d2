//! From a measured log to a certified tracking bound.
