//! The most that one file may make the reader do. Columns that nobody asks for don't count.

/// The most numbers that are kept: 800 MB of memory.
pub(crate) const MAX_VALUES: usize = 100_000_000;
pub(crate) const MAX_COLUMNS: usize = 10_000;
/// The most bytes of a binary file that are held, and the most that are unpacked.
pub(crate) const MAX_BYTES: usize = 1_000_000_000;
/// The most structs inside one another.
pub(crate) const MAX_DEPTH: usize = 32;
