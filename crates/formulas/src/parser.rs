//! From text to a tree.
//!
//! ```text
//! sum     = product {("+" | "-") product}
//! product = signed {("*" | "/") signed}
//! signed  = ("+" | "-") signed | operand [("^" | "**") signed]
//! operand = number | name | name "(" sum ["," sum] ")" | "(" sum ")"
//! ```

use std::f64::consts::{E, PI};

use winnow::ascii::{digit0, digit1};
use winnow::combinator::{alt, eof, opt};
use winnow::error::EmptyError;
use winnow::token::{one_of, take_while};
use winnow::{Parser, Result as Parsed};

use crate::error::{Fault, FormulaError, MAX_LENGTH, MAX_NESTING};
use crate::tree::{Binary, Node, Unary};

#[derive(Clone, Copy)]
enum Meaning {
    Constant(f64),
    Function(Unary),
    Extreme(Binary),
}

const NAMES: [(&str, Meaning); 19] = [
    ("pi", Meaning::Constant(PI)),
    ("e", Meaning::Constant(E)),
    ("sin", Meaning::Function(Unary::Sin)),
    ("cos", Meaning::Function(Unary::Cos)),
    ("tan", Meaning::Function(Unary::Tan)),
    ("asin", Meaning::Function(Unary::Asin)),
    ("acos", Meaning::Function(Unary::Acos)),
    ("atan", Meaning::Function(Unary::Atan)),
    ("sinh", Meaning::Function(Unary::Sinh)),
    ("cosh", Meaning::Function(Unary::Cosh)),
    ("tanh", Meaning::Function(Unary::Tanh)),
    ("exp", Meaning::Function(Unary::Exp)),
    ("log", Meaning::Function(Unary::Ln)),
    ("ln", Meaning::Function(Unary::Ln)),
    ("sqrt", Meaning::Function(Unary::Sqrt)),
    ("abs", Meaning::Function(Unary::Abs)),
    ("sign", Meaning::Function(Unary::Sign)),
    ("min", Meaning::Extreme(Binary::Min)),
    ("max", Meaning::Extreme(Binary::Max)),
];

/// The variables that a formula may use.
#[derive(Clone, Copy)]
pub(crate) enum Variables {
    Time,
    States(usize),
}

impl Variables {
    fn index(self, name: &str) -> Option<usize> {
        match self {
            Self::Time => (name == "t").then_some(0),
            Self::States(count) => {
                let number: usize = name.strip_prefix('x')?.parse().ok()?;
                (1..=count).contains(&number).then(|| number - 1)
            }
        }
    }

    fn valid_names(self) -> String {
        let variables = match self {
            Self::Time => "t, ".into(),
            Self::States(0) => String::new(),
            Self::States(1) => "x1, ".into(),
            Self::States(2) => "x1, x2, ".into(),
            Self::States(count) => format!("x1 to x{count}, "),
        };
        variables + &NAMES.map(|(name, _)| name).join(", ")
    }
}

pub(crate) fn parse(text: &str, variables: Variables) -> Result<Node, FormulaError> {
    if let Some((offset, _)) = text.char_indices().nth(MAX_LENGTH) {
        return Err(FormulaError::new(text, offset, Fault::TooLong));
    }
    let mut reader = Reader { text, rest: text.trim_start(), variables };
    let tree = reader.sum(0)?;
    reader.expect(eof, "an operator (+ - * / ^) or the end; a product needs its *")?;
    Ok(tree)
}

fn number(input: &mut &str) -> Parsed<f64, EmptyError> {
    let digits = alt(((digit1, opt(('.', digit0))).void(), ('.', digit1).void()));
    let exponent = (one_of(['e', 'E']), opt(one_of(['+', '-'])), digit1);
    (digits, opt(exponent)).take().parse_to().parse_next(input)
}

fn name<'a>(input: &mut &'a str) -> Parsed<&'a str, EmptyError> {
    take_while(1.., |c: char| c.is_alphanumeric() || c == '_').parse_next(input)
}

type Step = Result<Node, FormulaError>;

/// The rules of the grammar. `rest` never starts with white space, so faults point at a token.
struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
    variables: Variables,
}

impl<'a> Reader<'a> {
    fn sum(&mut self, depth: usize) -> Step {
        let operator = alt(('+'.value(Binary::Add), '-'.value(Binary::Subtract)));
        self.chain(depth, Self::product, operator)
    }

    fn product(&mut self, depth: usize) -> Step {
        let operator = alt(('*'.value(Binary::Multiply), '/'.value(Binary::Divide)));
        self.chain(depth, Self::signed, operator)
    }

    fn chain(
        &mut self,
        depth: usize,
        operand: fn(&mut Self, usize) -> Step,
        mut operator: impl Parser<&'a str, Binary, EmptyError>,
    ) -> Step {
        let mut result = operand(self, depth)?;
        loop {
            let at = self.rest;
            let Some(operation) = self.accept(operator.by_ref()) else { return Ok(result) };
            let next = operand(self, depth)?;
            result = self.finite(at, result.binary(operation, next))?;
        }
    }

    fn signed(&mut self, depth: usize) -> Step {
        let start = self.rest;
        if depth > MAX_NESTING {
            return Err(self.error(start, Fault::TooDeep));
        }
        if self.accept('+').is_some() {
            return self.signed(depth + 1);
        }
        if self.accept('-').is_some() {
            let negated = self.signed(depth + 1)?.unary(Unary::Negate);
            return self.finite(start, negated);
        }
        let base = self.operand(depth)?;
        let at = self.rest;
        if self.accept(alt(("^", "**"))).is_none() {
            return Ok(base);
        }
        let exponent = self.signed(depth + 1)?;
        self.finite(at, base.power(exponent))
    }

    fn operand(&mut self, depth: usize) -> Step {
        let start = self.rest;
        if let Some(value) = self.accept(number) {
            return self.finite(start, Node::number(value));
        }
        if self.accept('(').is_some() {
            return self.bracketed(depth);
        }
        let name = self.expect(name, "a number, a name or `(`")?;
        if let Some(index) = self.variables.index(name) {
            return Ok(Node::Variable(index));
        }
        let Some(&(_, meaning)) = NAMES.iter().find(|(known, _)| *known == name) else {
            let valid = self.variables.valid_names();
            return Err(self.error(start, Fault::UnknownName { name: name.into(), valid }));
        };
        let node = match meaning {
            Meaning::Constant(value) => Node::number(value),
            Meaning::Function(function) => {
                self.expect('(', "`(` after a function's name")?;
                self.bracketed(depth)?.unary(function)
            }
            Meaning::Extreme(operation) => {
                self.expect('(', "`(` after a function's name")?;
                let first = self.sum(depth + 1)?;
                self.expect(',', "`,` and a second argument")?;
                first.binary(operation, self.bracketed(depth)?)
            }
        };
        self.finite(start, node)
    }

    /// A sum and its closing bracket.
    fn bracketed(&mut self, depth: usize) -> Step {
        let inside = self.sum(depth + 1)?;
        self.expect(')', "an operator (+ - * / ^) or `)`")?;
        Ok(inside)
    }

    fn accept<T>(&mut self, mut token: impl Parser<&'a str, T, EmptyError>) -> Option<T> {
        let (rest, found) = token.parse_peek(self.rest).ok()?;
        self.rest = rest.trim_start();
        Some(found)
    }

    fn expect<T>(
        &mut self,
        token: impl Parser<&'a str, T, EmptyError>,
        description: &'static str,
    ) -> Result<T, FormulaError> {
        self.accept(token).ok_or_else(|| self.error(self.rest, Fault::Expected(description)))
    }

    fn finite(&self, at: &str, node: Option<Node>) -> Step {
        node.ok_or_else(|| self.error(at, Fault::NotFinite))
    }

    fn error(&self, at: &str, fault: Fault) -> FormulaError {
        FormulaError::new(self.text, self.text.len() - at.len(), fault)
    }
}
