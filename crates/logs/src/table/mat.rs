//! MAT files of versions 5 to 7, after MathWorks' "MAT-File Format", chapter 1.

use flate2::bufread::ZlibDecoder;

use super::arrays::{Arrays, Scalar, element_count, nested};
use super::{Failure, MAX_DEPTH};

const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;
const STRUCT_CLASS: u32 = 2;
const NUMERIC_CLASSES: std::ops::RangeInclusive<u32> = 6..=15;
/// Objects such as tables and time series, which have a name where others have a shape.
const OPAQUE_CLASS: u32 = 17;
const COMPLEX_FLAG: u32 = 0x800;

pub(super) fn read(bytes: Vec<u8>, arrays: &mut Arrays) -> Result<(), Failure> {
    let (header, bytes) = bytes.split_at_checked(128).ok_or_else(cut_short)?;
    let mut file = Elements { bytes, big_endian: header.ends_with(b"MI") };
    while !file.bytes.is_empty() {
        let unpacked;
        let (mut kind, mut body) = file.next()?;
        if kind == COMPRESSED {
            unpacked = arrays.unpack(ZlibDecoder::new(body.bytes))?;
            (kind, body) = Elements { bytes: &unpacked, ..file }.next()?;
        }
        if kind == MATRIX {
            read_variable(body, None, 0, arrays)?;
        }
    }
    Ok(())
}

fn cut_short() -> Failure {
    Failure::damaged("a variable is shorter than its header says")
}

/// A sequence of tagged data elements.
#[derive(Clone, Copy)]
struct Elements<'a> {
    bytes: &'a [u8],
    big_endian: bool,
}

impl Elements<'_> {
    /// The next element's type and contents.
    fn next(&mut self) -> Result<(u32, Self), Failure> {
        let first = self.word(0)?;
        let (kind, start, length) = match first >> 16 {
            0 => (first, 8, self.word(1)? as usize),
            // A small element packs its length and up to four bytes into the tag.
            length => (first & 0xffff, 4, length as usize),
        };
        let bytes = self.bytes[start..].get(..length).ok_or_else(cut_short)?;
        let end =
            if kind == COMPRESSED { start + length } else { (start + length).next_multiple_of(8) };
        self.bytes = self.bytes.get(end..).unwrap_or_default();
        Ok((kind, Self { bytes, ..*self }))
    }

    fn word(&self, index: usize) -> Result<u32, Failure> {
        let &bytes = self.bytes.as_chunks().0.get(index).ok_or_else(cut_short)?;
        Ok(if self.big_endian { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) })
    }
}

fn text(bytes: &[u8]) -> String {
    // MATLAB's names are far shorter; a damaged length must not be copied into every field's name.
    let name = bytes.iter().take(256).take_while(|&&byte| byte != 0).count();
    String::from_utf8_lossy(&bytes[..name]).into_owned()
}

fn read_variable(
    mut body: Elements,
    field: Option<&str>,
    depth: usize,
    arrays: &mut Arrays,
) -> Result<(), Failure> {
    Failure::limit(depth, MAX_DEPTH, "nested structs")?;
    if body.bytes.is_empty() {
        return arrays.add_other(field.unwrap_or_default());
    }
    let flags = body.next()?.1.word(0)?;
    let class = flags & 0xff;
    let (_, sizes) = body.next()?;
    if class == OPAQUE_CLASS {
        return arrays.add_other(field.unwrap_or(&text(sizes.bytes)));
    }
    Failure::limit(sizes.bytes.len() / 4, MAX_DEPTH, "dimensions")?;
    let shape = (0..sizes.bytes.len() / 4).map(|axis| Ok(sizes.word(axis)? as usize));
    let shape = shape.collect::<Result<Vec<_>, Failure>>()?;
    let own_name = text(body.next()?.1.bytes);
    let name = field.unwrap_or(&own_name);

    if name.is_empty() {
        Ok(()) // the hidden workspace in which objects keep their data
    } else if class == STRUCT_CLASS && shape.iter().all(|&length| length == 1) {
        let name_length = body.next()?.1.word(0)? as usize;
        for field in body.next()?.1.bytes.chunks(name_length.max(1)) {
            read_variable(body.next()?.1, Some(&nested(name, &text(field))), depth + 1, arrays)?;
        }
        Ok(())
    } else if NUMERIC_CLASSES.contains(&class) && flags & COMPLEX_FLAG == 0 {
        let (kind, data) = body.next()?;
        let scalar = stored_as(kind, body.big_endian)?;
        if element_count(&shape)? * scalar.size > data.bytes.len() {
            return Err(cut_short());
        }
        arrays.add(name, &shape, true, |index| scalar.decode(&data.bytes[index * scalar.size..]))
    } else {
        arrays.add_other(name)
    }
}

/// MATLAB stores an array in the smallest type that holds its values, whatever its class.
fn stored_as(element_type: u32, big_endian: bool) -> Result<Scalar, Failure> {
    let (kind, size) = match element_type {
        1 => (b'i', 1),
        2 => (b'u', 1),
        3 => (b'i', 2),
        4 => (b'u', 2),
        5 => (b'i', 4),
        6 => (b'u', 4),
        7 => (b'f', 4),
        9 => (b'f', 8),
        12 => (b'i', 8),
        13 => (b'u', 8),
        _ => return Err(Failure::damaged(format!("{element_type} is not a type of number"))),
    };
    Ok(Scalar { kind, size, big_endian })
}
