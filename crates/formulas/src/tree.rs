//! The tree of a formula, and the one walk that evaluates it in any algebra.

/// An operation on one value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unary {
    Negate,
    /// A constant power.
    Power(f64),
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Exp,
    Ln,
    Sqrt,
    Abs,
    Sign,
}

/// An operation on two values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Node {
    Number(f64),
    Variable(usize),
    Unary(Unary, Box<Node>),
    /// Operations applied from left to right. A long sum is one node, so only nesting adds depth.
    Chain(Box<Node>, Vec<(Binary, Node)>),
}

/// What a formula can be evaluated in. `None` means that the operation may be undefined.
pub(crate) trait Algebra: Sized {
    fn constant(value: f64) -> Self;
    fn unary(self, operation: Unary) -> Option<Self>;
    fn binary(self, operation: Binary, other: Self) -> Option<Self>;
}

impl Node {
    /// `None` if any step may be undefined, whatever later steps would make of it.
    #[inline]
    pub(crate) fn evaluate<A: Algebra>(&self, variable: &impl Fn(usize) -> A) -> Option<A> {
        // Leaves are most of a tree, and cost no call this way.
        match self {
            Self::Number(value) => Some(A::constant(*value)),
            Self::Variable(index) => Some(variable(*index)),
            Self::Unary(operation, argument) => argument.then_unary(*operation, variable),
            Self::Chain(first, rest) => first.then_chain(rest, variable),
        }
    }

    #[inline(never)]
    fn then_unary<A: Algebra>(
        &self,
        operation: Unary,
        variable: &impl Fn(usize) -> A,
    ) -> Option<A> {
        self.evaluate(variable)?.unary(operation)
    }

    #[inline(never)]
    fn then_chain<A: Algebra>(
        &self,
        rest: &[(Binary, Node)],
        variable: &impl Fn(usize) -> A,
    ) -> Option<A> {
        rest.iter().try_fold(self.evaluate(variable)?, |result, (operation, operand)| {
            result.binary(*operation, operand.evaluate(variable)?)
        })
    }

    /// The node for an operation on this one, worked out now if it is constant. `None` if that
    /// constant is not finite.
    pub(crate) fn unary(self, operation: Unary) -> Option<Self> {
        match self {
            Self::Number(value) => Self::number(value.unary(operation)?),
            argument => Some(Self::Unary(operation, Box::new(argument))),
        }
    }

    /// As [`unary`](Self::unary), for two operands.
    pub(crate) fn binary(self, operation: Binary, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => Self::number(a.binary(operation, b)?),
            (Self::Chain(first, mut rest), other) => {
                rest.push((operation, other));
                Some(Self::Chain(first, rest))
            }
            (first, other) => Some(Self::Chain(Box::new(first), vec![(operation, other)])),
        }
    }

    /// A varying power aᵇ is exp(b ln a).
    pub(crate) fn power(self, exponent: Self) -> Option<Self> {
        match exponent {
            Self::Number(exponent) => self.unary(Unary::Power(exponent)),
            _ => exponent.binary(Binary::Multiply, self.unary(Unary::Ln)?)?.unary(Unary::Exp),
        }
    }

    pub(crate) fn number(value: f64) -> Option<Self> {
        value.is_finite().then_some(Self::Number(value))
    }
}
