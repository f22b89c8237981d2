//! Tests of the public interface.

mod intervals;
mod plants;
