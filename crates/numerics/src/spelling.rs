//! Numbers that may not be finite, for `#[serde(with = "numerics::spelling")]`.
//!
//! JSON has no infinity, so that is written as the text `"inf"` or `"-inf"`. NaN is null.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// One number as it is written.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number")]
pub enum Spelt {
    /// A finite number.
    Finite(f64),
    /// An infinite one.
    Infinite(Infinity),
    /// NaN.
    Missing,
}

/// An infinity as it is written.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Infinity {
    /// `"inf"`.
    #[serde(rename = "inf")]
    Positive,
    /// `"-inf"`.
    #[serde(rename = "-inf")]
    Negative,
}

/// A number, or lists and options of numbers.
pub trait Numbers {
    /// The same container, of numbers as they are written.
    type Spelling: Serialize + for<'de> Deserialize<'de>;

    /// To the written form.
    fn spell(&self) -> Self::Spelling;

    /// From the written form.
    fn read(spelling: Self::Spelling) -> Self;
}

impl Numbers for f64 {
    type Spelling = Spelt;

    fn spell(&self) -> Spelt {
        match *self {
            f64::INFINITY => Spelt::Infinite(Infinity::Positive),
            f64::NEG_INFINITY => Spelt::Infinite(Infinity::Negative),
            value if value.is_nan() => Spelt::Missing,
            value => Spelt::Finite(value),
        }
    }

    fn read(spelling: Spelt) -> Self {
        match spelling {
            Spelt::Finite(value) => value,
            Spelt::Infinite(Infinity::Positive) => f64::INFINITY,
            Spelt::Infinite(Infinity::Negative) => f64::NEG_INFINITY,
            Spelt::Missing => f64::NAN,
        }
    }
}

impl<N: Numbers> Numbers for Option<N> {
    type Spelling = Option<N::Spelling>;

    fn spell(&self) -> Self::Spelling {
        self.as_ref().map(N::spell)
    }

    fn read(spelling: Self::Spelling) -> Self {
        spelling.map(N::read)
    }
}

impl<N: Numbers> Numbers for Vec<N> {
    type Spelling = Vec<N::Spelling>;

    fn spell(&self) -> Self::Spelling {
        self.iter().map(N::spell).collect()
    }

    fn read(spelling: Self::Spelling) -> Self {
        spelling.into_iter().map(N::read).collect()
    }
}

/// Writes the numbers.
pub fn serialize<S: Serializer>(numbers: &impl Numbers, to: S) -> Result<S::Ok, S::Error> {
    numbers.spell().serialize(to)
}

/// Reads them back.
pub fn deserialize<'de, D: Deserializer<'de>, N: Numbers>(from: D) -> Result<N, D::Error> {
    N::Spelling::deserialize(from).map(N::read)
}
