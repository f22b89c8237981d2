//! A formula as C99, and a bound on that code's rounding.

use numerics::Interval;

use crate::tree::{Algebra, Binary, Node, Unary};
use crate::variation::Variation;

/// The error allowed to a function of `math.h`, in units in the last place.
const LIBRARY_ULPS: f64 = 8.0;

/// A floating-point type of C, with IEEE 754 arithmetic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// `float`.
    #[default]
    Single,
    /// `double`.
    Double,
}

impl Precision {
    /// A bound on the relative error of one operation.
    ///
    /// It leaves room for a wider register that rounds twice. For `double` it also covers the
    /// rounding in working the bounds out.
    pub fn unit(self) -> f64 {
        match self {
            Self::Single => 0.505 * f64::from(f32::EPSILON),
            Self::Double => 2.0 * f64::EPSILON,
        }
    }

    /// A bound on the relative error of a function of `math.h`.
    pub fn library_error(self) -> f64 {
        2.0 * LIBRARY_ULPS * self.unit()
    }

    /// A bound on what an operation loses to underflow, even where that flushes to zero.
    pub fn tiny(self) -> f64 {
        match self {
            Self::Single => f64::from(f32::MIN_POSITIVE),
            Self::Double => f64::MIN_POSITIVE,
        }
    }

    /// A size that is safely short of overflow.
    pub fn largest(self) -> f64 {
        match self {
            Self::Single => 2f64.powi(126),
            Self::Double => 2f64.powi(1022),
        }
    }

    /// The nearest number of this type that is zero or normal. It is infinite past the type's range.
    pub fn round(self, value: f64) -> f64 {
        let nearest = if self == Self::Single { f64::from(value as f32) } else { value };
        if nearest.abs() < self.tiny() { 0.0 } else { nearest }
    }

    /// The least such number that isn't below `value`.
    pub fn round_up(self, value: f64) -> f64 {
        match self.round(value) {
            nearest if nearest >= value => nearest,
            0.0 => self.tiny(),
            nearest => self.round(f64::from((nearest as f32).next_up())),
        }
    }

    /// A finite `value`, [rounded](Self::round), as a constant of C.
    pub fn literal(self, value: f64) -> String {
        match self {
            Self::Single => format!("{:?}f", self.round(value) as f32),
            Self::Double => format!("{:?}", self.round(value)),
        }
    }

    /// What the names of `math.h`'s functions end in.
    pub fn suffix(self) -> &'static str {
        if self == Self::Single { "f" } else { "" }
    }
}

/// Writes one statement per operation, so that no nesting passes a compiler's limits.
pub(crate) struct Writer {
    pub(crate) precision: Precision,
    pub(crate) statements: Vec<String>,
}

impl Writer {
    /// The expression that holds the node's value.
    pub(crate) fn node(&mut self, node: &Node) -> String {
        match node {
            Node::Number(value) if *value < 0.0 => format!("({})", self.precision.literal(*value)),
            Node::Number(value) => self.precision.literal(*value),
            Node::Variable(index) => format!("x[{index}]"),
            Node::Unary(operation, argument) => {
                let argument = self.node(argument);
                self.name(self.unary(*operation, &argument))
            }
            Node::Chain(first, rest) => {
                let first = self.node(first);
                rest.iter().fold(first, |left, (operation, operand)| {
                    let right = self.node(operand);
                    self.name(self.binary(*operation, &left, &right))
                })
            }
        }
    }

    fn name(&mut self, expression: String) -> String {
        let name = format!("v{}", self.statements.len());
        self.statements.push(format!("const real {name} = {expression};"));
        name
    }

    fn unary(&self, operation: Unary, x: &str) -> String {
        let suffix = self.precision.suffix();
        let function = match operation {
            Unary::Negate => return format!("-{x}"),
            Unary::Sign => return format!("(real)(({x} > 0) - ({x} < 0))"),
            Unary::Power(2.0) => return format!("{x} * {x}"),
            Unary::Power(exponent) if self.precision.round(exponent) == exponent => {
                return format!("pow{suffix}({x}, {})", self.precision.literal(exponent));
            }
            // A rounded exponent would make it another function.
            Unary::Power(exponent) => return format!("(real)pow((double){x}, {exponent:?})"),
            Unary::Sin => "sin",
            Unary::Cos => "cos",
            Unary::Tan => "tan",
            Unary::Asin => "asin",
            Unary::Acos => "acos",
            Unary::Atan => "atan",
            Unary::Sinh => "sinh",
            Unary::Cosh => "cosh",
            Unary::Tanh => "tanh",
            Unary::Exp => "exp",
            Unary::Ln => "log",
            Unary::Sqrt => "sqrt",
            Unary::Abs => "fabs",
        };
        format!("{function}{suffix}({x})")
    }

    fn binary(&self, operation: Binary, a: &str, b: &str) -> String {
        let suffix = self.precision.suffix();
        match operation {
            Binary::Add => format!("{a} + {b}"),
            Binary::Subtract => format!("{a} - {b}"),
            Binary::Multiply => format!("{a} * {b}"),
            Binary::Divide => format!("{a} / {b}"),
            Binary::Min => format!("fmin{suffix}({a}, {b})"),
            Binary::Max => format!("fmax{suffix}({a}, {b})"),
        }
    }
}

/// A step of the C code. Its range holds the exact and the computed value, and its change is their difference.
#[derive(Clone, Copy)]
pub(crate) struct Rounded<const SINGLE: bool>(pub(crate) Variation);

impl<const SINGLE: bool> Rounded<SINGLE> {
    const PRECISION: Precision = if SINGLE { Precision::Single } else { Precision::Double };

    /// Adds an operation's own error. Rounding keeps a number's sign, so a square stays in a root's domain.
    fn with_error(exact: Variation, relative: f64) -> Option<Self> {
        let (tiny, scaled) =
            (Self::PRECISION.tiny(), Interval::new(1.0 - relative, 1.0 + relative));
        let range = exact.range() * scaled;
        let lower = |end: f64| if (0.0..tiny).contains(&end) { 0.0 } else { end - tiny };
        let range = Interval::new(lower(range.lo()), -lower(-range.hi()));
        let error = exact.size() + relative * range.magnitude() + tiny;
        (range.magnitude() < Self::PRECISION.largest())
            .then(|| Self(Variation::new(range, Interval::point(error))))
    }
}

impl<const SINGLE: bool> Algebra for Rounded<SINGLE> {
    fn constant(value: f64) -> Self {
        let written = Self::PRECISION.round(value);
        Self(Variation::new(Interval::new(value, written), Interval::point(value - written)))
    }

    fn unary(self, operation: Unary) -> Option<Self> {
        let exact = self.0.unary(operation)?;
        match operation {
            Unary::Negate | Unary::Abs | Unary::Sign => Some(Self(exact)),
            _ => Self::with_error(exact, Self::PRECISION.library_error()),
        }
    }

    fn binary(self, operation: Binary, other: Self) -> Option<Self> {
        let exact = self.0.binary(operation, other.0)?;
        match operation {
            Binary::Min | Binary::Max => Some(Self(exact)),
            _ => Self::with_error(exact, Self::PRECISION.unit()),
        }
    }
}
