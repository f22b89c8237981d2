//! Tests of the public interface.

mod bounds;
mod derivatives;
mod syntax;
mod texts;
