//! An LDM's answer for one pair.

/// What a [`LearnedLdm`](super::LearnedLdm) says of one pair.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// The pair's own energy, E = −log P. It is high where the data is thin.
    pub energy: f64,
    /// G, which is at least E. Where the data's box is left or a failure is met, it is above the
    /// threshold of every level, and higher the sooner that happens.
    pub value: f64,
}
