//! Feedback linearisation on a learned model, with a certified tracking bound.
