//! Constant arrays of C.

use formulas::Precision;

use crate::code::track::Track;
use crate::error::ControlError;

const WIDTH: usize = 96;

/// Collects declarations. All tracks share one array of pieces and one of coefficients.
pub(super) struct Tables {
    pub(super) precision: Precision,
    text: String,
    pieces: Vec<String>,
    coefficients: Vec<String>,
    /// Whether a number was undefined, or too large for the precision.
    has_overflowed: bool,
}

impl Tables {
    pub(super) fn new(precision: Precision) -> Self {
        let (text, pieces, coefficients) = Default::default();
        Self { precision, text, pieces, coefficients, has_overflowed: false }
    }

    pub(super) fn number(&mut self, value: f64) -> String {
        self.has_overflowed |= !self.precision.round(value).is_finite();
        self.precision.literal(value)
    }

    /// The initialiser of an array of numbers.
    pub(super) fn numbers(&mut self, values: &[f64]) -> String {
        braced(values.iter().map(|&value| self.number(value)))
    }

    /// The initialiser of a `struct track`.
    pub(super) fn track(&mut self, track: &Track) -> String {
        let first = self.pieces.len();
        for piece in &track.pieces {
            let (offset, scale) = (self.coefficients.len(), self.number(piece.scale));
            self.pieces.push(format!("{{{}, {offset}, {scale}}}", piece.first));
            for &coefficient in &piece.coefficients {
                let literal = self.number(coefficient);
                self.coefficients.push(literal);
            }
        }
        format!("{{{first}, {}, {}, {}}}", self.pieces.len(), track.period, self.number(track.rest))
    }

    /// Adds text as it is.
    pub(super) fn write(&mut self, text: &str) {
        self.text += text;
    }

    /// Adds `static const DECLARATOR = INITIALISER;` under a comment.
    pub(super) fn declare(&mut self, comment: &str, declarator: &str, initialiser: &str) {
        let (mut line, opening) =
            (String::from("   "), format!("/* {comment} */\nstatic const {declarator} =\n"));
        self.text += &opening;
        for word in initialiser.split(' ') {
            if line.len() + word.len() >= WIDTH {
                self.text += &std::mem::replace(&mut line, String::from("\n    "));
            }
            line += &format!(" {word}");
        }
        self.text += &format!("{line};\n");
    }

    pub(super) fn finish(mut self) -> Result<String, ControlError> {
        if self.has_overflowed {
            let problem = "a number in this controller is undefined, or too large for the precision. \
                           Check the reference and the gains, or export in double precision";
            return Err(ControlError::setting("double", problem));
        }
        self.pieces.push(format!("{{0, {}, 0}}", self.coefficients.len()));
        let [pieces, coefficients] = [&mut self.pieces, &mut self.coefficients].map(std::mem::take);
        self.declare(
            "The pieces of all the tracks, and one that ends them.",
            "struct piece pieces[]",
            &braced(pieces),
        );
        self.declare(
            "Each piece's, in rising powers.",
            "real coefficients[]",
            &braced(coefficients),
        );
        Ok(self.text)
    }
}

pub(super) fn braced(items: impl IntoIterator<Item = String>) -> String {
    format!("{{{}}}", items.into_iter().collect::<Vec<_>>().join(", "))
}
