//! The answer to a tracking task: as a value, as JSON, for people, and in a file.

pub(crate) mod answer;
pub(crate) mod prose;
pub(crate) mod stored;
pub(crate) mod summary;
