//! Tests of the public interface.

mod algebra;
mod intervals;
mod plants;
