//! The palette.

/// Okabe and Ito's colour-blind-safe palette, with grey in place of its faint yellow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Colour {
    Blue,
    Vermilion,
    Green,
    Orange,
    Purple,
    SkyBlue,
    Black,
    Grey,
}

impl Colour {
    /// Every colour, in the order that layers take them.
    pub const ALL: [Self; 8] = [
        Self::Blue,
        Self::Vermilion,
        Self::Green,
        Self::Orange,
        Self::Purple,
        Self::SkyBlue,
        Self::Black,
        Self::Grey,
    ];

    /// The colours that stand out from a heat map.
    pub(crate) const OVER_MAP: [Self; 5] =
        [Self::Black, Self::Vermilion, Self::Orange, Self::Purple, Self::SkyBlue];

    pub(crate) fn code(self) -> &'static str {
        match self {
            Self::Blue => "#0072b2",
            Self::Vermilion => "#d55e00",
            Self::Green => "#009e73",
            Self::Orange => "#e69f00",
            Self::Purple => "#cc79a7",
            Self::SkyBlue => "#56b4e9",
            Self::Black => "#000000",
            Self::Grey => "#777777",
        }
    }
}
