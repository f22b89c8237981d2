//! MAT files of versions 5 to 7, after MathWorks' "MAT-File Format", chapter 1.

use flate2::bufread::ZlibDecoder;

use super::arrays::{
    Arrays, LABEL_FIELDS, LABELLED_FIELDS, Order, Plan, element_count, nested, unpack,
};
use super::scalar::Scalar;
use super::stored::Stored;
use crate::failure::Failure;
use crate::limits::{MAX_COLUMNS, MAX_DEPTH};

const UINT16: u32 = 4;
const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;
const UTF16: u32 = 17;
const STRUCT_CLASS: u32 = 2;
const CHARACTER_CLASS: u32 = 4;
const NUMERIC_CLASSES: std::ops::RangeInclusive<u32> = 6..=15;
/// Objects such as tables and time series, which have a name where others have a shape.
const OPAQUE_CLASS: u32 = 17;
const COMPLEX_FLAG: u32 = 0x800;

/// Enough of a variable to hold its shape and its name.
const HEAD_BYTES: usize = 512;
const TAG_BYTES: usize = 8;

pub(crate) fn read_mat5(stored: Stored, arrays: &mut Arrays) -> Result<(), Failure> {
    let bytes = stored.into_bytes()?;
    let (header, bytes) = bytes.split_at_checked(128).ok_or_else(cut_short)?;
    let mut file = Elements { bytes, big_endian: header.ends_with(b"MI") };
    while !file.bytes.is_empty() {
        match file.next()? {
            (MATRIX, body) => read_variable(body, None, 0, arrays)?,
            (COMPRESSED, body) => read_compressed(body, arrays)?,
            _ => {}
        }
    }
    Ok(())
}

/// Unpacks the whole variable only if something in it may be wanted.
fn read_compressed(packed: Elements, arrays: &mut Arrays) -> Result<(), Failure> {
    let start = unpack(ZlibDecoder::new(packed.bytes), HEAD_BYTES)?;
    let tag = Elements { bytes: &start, ..packed };
    let (kind, length) = (tag.word(0)?, tag.word(1)? as usize);
    if kind != MATRIX || length == 0 {
        return Ok(());
    }
    let head = Head::read(&mut Elements { bytes: &start[TAG_BYTES..], ..packed })?;
    let plan = match head.class {
        _ if head.name.is_empty() => return Ok(()),
        Class::Other => return arrays.add_other(&head.name),
        Class::Real => match arrays.plan([&head.name, ""], &head.shape, Order::ColumnMajor)? {
            None => return Ok(()),
            plan => plan,
        },
        // Only unpacking shows what a struct holds, so one that is too large is passed over unless it is named.
        Class::Struct if length > arrays.bytes_left() && !arrays.wanted.is_within(&head.name) => {
            return arrays.add_other(&head.name);
        }
        Class::Struct => None,
    };
    arrays.allow_bytes(length)?;
    // Reading past the end has the checksum checked.
    let bytes = unpack(ZlibDecoder::new(packed.bytes), TAG_BYTES + length + 1)?;
    let (_, mut body) = Elements { bytes: &bytes, ..packed }.next()?;
    match plan {
        Some(plan) => fill(Head::read(&mut body)?, body, &plan, arrays),
        None => read_variable(body, None, 0, arrays),
    }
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

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Real,
    Struct,
    Other,
}

/// What a variable starts with.
struct Head {
    class: Class,
    shape: Vec<usize>,
    name: String,
}

impl Head {
    fn read(body: &mut Elements) -> Result<Self, Failure> {
        let flags = body.next()?.1.word(0)?;
        let (_, sizes) = body.next()?;
        let dimensions = sizes.bytes.len() / 4;
        let class = match flags & 0xff {
            OPAQUE_CLASS => {
                return Ok(Self {
                    class: Class::Other,
                    shape: Vec::new(),
                    name: text(sizes.bytes),
                });
            }
            _ if dimensions > MAX_DEPTH => Class::Other,
            STRUCT_CLASS => Class::Struct,
            class if NUMERIC_CLASSES.contains(&class) && flags & COMPLEX_FLAG == 0 => Class::Real,
            _ => Class::Other,
        };
        let shape = (0..dimensions.min(MAX_DEPTH)).map(|axis| Ok(sizes.word(axis)? as usize));
        let shape = shape.collect::<Result<_, Failure>>()?;
        Ok(Self { class, shape, name: text(body.next()?.1.bytes) })
    }
}

/// A `field` has its name and its alias from its struct.
fn read_variable(
    mut body: Elements,
    field: Option<[&str; 2]>,
    depth: usize,
    arrays: &mut Arrays,
) -> Result<(), Failure> {
    if body.bytes.is_empty() {
        return arrays.add_other(field.unwrap_or_default()[0]);
    }
    let head = Head::read(&mut body)?;
    let names @ [name, _] = field.unwrap_or([&head.name, ""]);
    match head.class {
        // The hidden workspace in which objects keep their data.
        _ if name.is_empty() => Ok(()),
        Class::Struct if depth < MAX_DEPTH || arrays.wanted.is_within(name) => {
            Failure::limit(depth + 1, MAX_DEPTH, "nested structs")?;
            read_structs(body, name, element_count(&head.shape), depth, arrays)
        }
        Class::Real => match arrays.plan(names, &head.shape, Order::ColumnMajor)? {
            Some(plan) => fill(head, body, &plan, arrays),
            None => Ok(()),
        },
        _ => arrays.add_other(name),
    }
}

/// The fields of one struct are `name.field`, and those of an array of them `name.1.field` and so on.
fn read_structs(
    mut body: Elements,
    name: &str,
    count: usize,
    depth: usize,
    arrays: &mut Arrays,
) -> Result<(), Failure> {
    let name_length = body.next()?.1.word(0)? as usize;
    let fields: Vec<_> =
        body.next()?.1.bytes.chunks(name_length.max(1)).take(MAX_COLUMNS).map(text).collect();
    let is_passed_over = count > MAX_COLUMNS && !arrays.wanted.is_within(name);
    if fields.is_empty() || count == 0 || is_passed_over {
        return arrays.add_other(name);
    }
    Failure::limit(count, MAX_COLUMNS, "structs in an array")?;
    for index in 1..=count {
        let element = if count == 1 { name.into() } else { nested(name, &index.to_string()) };
        let values = fields.iter().map(|field| Ok((field.as_str(), body.next()?.1)));
        let values = values.collect::<Result<Vec<_>, Failure>>()?;
        let mut labels = values.iter().filter(|(field, _)| LABEL_FIELDS.contains(field));
        let label = labels.find_map(|(_, value)| characters(*value)).unwrap_or_default();
        for (field, value) in values {
            let alias = if LABELLED_FIELDS.contains(&field) { &label } else { "" };
            read_variable(value, Some([&nested(&element, field), alias]), depth + 1, arrays)?;
        }
    }
    Ok(())
}

/// The text of a character array.
fn characters(mut body: Elements) -> Option<String> {
    (body.clone().next().ok()?.1.word(0).ok()? & 0xff == CHARACTER_CLASS).then_some(())?;
    Head::read(&mut body).ok()?;
    let (kind, data) = body.next().ok()?;
    let encoding = match (kind, body.big_endian) {
        (UINT16 | UTF16, true) => encoding_rs::UTF_16BE,
        (UINT16 | UTF16, false) => encoding_rs::UTF_16LE,
        _ => encoding_rs::UTF_8,
    };
    let bytes = &data.bytes[..data.bytes.len().min(HEAD_BYTES)];
    Some(encoding.decode_without_bom_handling(bytes).0.into())
}

fn fill(head: Head, mut body: Elements, plan: &Plan, arrays: &mut Arrays) -> Result<(), Failure> {
    let (kind, data) = body.next()?;
    let scalar = stored_as(kind, body.big_endian)?;
    if element_count(&head.shape).saturating_mul(scalar.size) > data.bytes.len() {
        return Err(cut_short());
    }
    arrays.fill(plan, "", |index| scalar.decode(&data.bytes[index * scalar.size..]));
    Ok(())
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
