//! Numbers as they are stored.

/// How a number is stored.
#[derive(Debug, Clone, Copy)]
pub(super) struct Scalar {
    /// `f`, `i` or `u`, as in NumPy.
    pub(super) kind: u8,
    pub(super) size: usize,
    pub(super) big_endian: bool,
}

impl Scalar {
    pub(super) fn is_real(self) -> bool {
        matches!((self.kind, self.size), (b'f', 4 | 8) | (b'i' | b'u', 1 | 2 | 4 | 8))
    }

    /// The real number at the start of `bytes`.
    pub(super) fn decode(self, bytes: &[u8]) -> f64 {
        let bytes = bytes[..self.size].iter();
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = if self.big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) };
        let spare = 64 - 8 * self.size;
        match (self.kind, self.size) {
            (b'f', 8) => f64::from_bits(bits),
            (b'f', _) => f32::from_bits(bits as u32).into(),
            (b'i', _) => ((bits << spare) as i64 >> spare) as f64,
            _ => bits as f64,
        }
    }
}
