//! MAT files of version 4, after MathWorks' "MAT-File Format", "Level 4 MAT-File Format".

use super::arrays::{Arrays, Order, element_count};
use super::scalar::Scalar;
use super::stored::Stored;
use crate::failure::Failure;

const HEADER_BYTES: usize = 20;
/// MATLAB's names have up to 63 characters, and a zero after them.
const MAX_NAME_BYTES: usize = 64;

struct Header {
    scalar: Scalar,
    shape: [usize; 2],
    /// Not text, nor a sparse matrix.
    is_numeric: bool,
    is_complex: bool,
    name_bytes: usize,
}

impl Header {
    fn new(bytes: &[u8]) -> Option<Self> {
        let words: &[[u8; 4]; 5] = bytes.as_chunks().0.first_chunk()?;
        // The decimal digits of the first word: the byte order, a zero, the type and the class.
        let big_endian = (1000..2000).contains(&u32::from_be_bytes(words[0]));
        let word = if big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        let [code, rows, columns, complex, name_bytes] = words.map(|bytes| word(bytes) as usize);
        let code = if big_endian { code - 1000 } else { code };
        let types = [(b'f', 8), (b'f', 4), (b'i', 4), (b'i', 2), (b'u', 2), (b'u', 1)];
        let &(kind, size) = types.get(code / 10)?;
        (code % 10 <= 2 && complex <= 1 && (2..=MAX_NAME_BYTES).contains(&name_bytes)).then_some(
            Self {
                scalar: Scalar { kind, size, big_endian },
                shape: [rows, columns],
                is_numeric: code % 10 == 0,
                is_complex: complex == 1,
                name_bytes,
            },
        )
    }
}

/// The format has no signature, but text can't pass for its header, which is mostly zeros.
pub(crate) fn is_mat4(start: &[u8]) -> bool {
    Header::new(start).is_some()
}

pub(crate) fn read_mat4(stored: Stored, arrays: &mut Arrays) -> Result<(), Failure> {
    let bytes = stored.into_bytes()?;
    let cut_short = || Failure::damaged("a variable is shorter than its header says");
    let mut rest = &bytes[..];
    while !rest.is_empty() {
        let header = Header::new(rest)
            .ok_or_else(|| Failure::damaged("a variable's header is not valid"))?;
        let Header { scalar, shape, is_numeric, is_complex, name_bytes } = header;
        let (name, after) =
            rest[HEADER_BYTES..].split_at_checked(name_bytes).ok_or_else(cut_short)?;
        let name = String::from_utf8_lossy(name);
        let name = name.trim_end_matches('\0');
        let size = element_count(&[shape[0], shape[1], scalar.size, 1 + usize::from(is_complex)]);
        let data;
        (data, rest) = after.split_at_checked(size).ok_or_else(cut_short)?;
        if !is_numeric || is_complex {
            arrays.add_other(name)?;
        } else if let Some(plan) = arrays.plan([name, ""], &shape, Order::ColumnMajor)? {
            arrays.fill(&plan, "", |index| scalar.decode(&data[index * scalar.size..]));
        }
    }
    Ok(())
}
