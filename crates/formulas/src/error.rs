//! What can be wrong with a formula, and how to show it.

/// Far more characters than anyone types, yet read in milliseconds.
pub(crate) const MAX_LENGTH: usize = 100_000;
/// Parsing and evaluating recurse once per level, so this bounds the stack.
pub(crate) const MAX_NESTING: usize = 100;
/// Characters shown on each side of a fault.
const CONTEXT: usize = 36;

/// Why a text is not a formula. Its message shows the text, with a caret under the fault.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("at character {column} of the formula: {fault}\n{excerpt}")]
pub struct FormulaError {
    /// The character at fault, counting from 1. It is one past the last if the text ends too soon.
    pub column: usize,
    /// What is wrong there.
    pub fault: Fault,
    excerpt: String,
}

/// What is wrong at one place in a formula.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    /// Something else belongs here.
    #[error("expected {0}")]
    Expected(&'static str),
    /// The name is not a variable, a constant or a function.
    #[error("unknown name `{name}`; the names are {valid}")]
    UnknownName {
        /// The name as typed.
        name: String,
        /// Every valid name, as a list for people.
        valid: String,
    },
    /// A part without variables is undefined or overflows, as `1/0` and `1e999` do.
    #[error("this doesn't give a finite number")]
    NotFinite,
    /// The text is past the limit on length.
    #[error("a formula may have at most {MAX_LENGTH} characters")]
    TooLong,
    /// The text is past the limit on nesting.
    #[error("brackets, signs and powers may be nested at most {MAX_NESTING} deep")]
    TooDeep,
}

impl FormulaError {
    /// The fault at byte `offset` of `text`.
    pub(crate) fn new(text: &str, offset: usize, fault: Fault) -> Self {
        let index = text[..offset].chars().count();
        let caret = index.min(CONTEXT);
        let shown = text.chars().skip(index - caret).take(caret + CONTEXT);
        let line: String = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
        Self { column: index + 1, fault, excerpt: format!("  {line}\n  {:caret$}^", "") }
    }
}
