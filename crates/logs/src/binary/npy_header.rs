//! The header of a NumPy array: a Python literal that gives its shape and its type.

use std::io::Read;

use py_literal::Value;

use super::arrays::{Order, element_count, nested, unpack};
use super::scalar::Scalar;
use crate::failure::Failure;

/// The parser's work doubles with each level of brackets. This bounds, over a whole file, the
/// headers' bytes times that factor.
const MAX_PARSING_WORK: usize = 1 << 23;

pub(super) struct Header {
    /// The bytes before the data.
    pub(super) length: usize,
    pub(super) shape: Vec<usize>,
    pub(super) order: Order,
    /// One unnamed field for a plain type.
    pub(super) fields: Vec<Field>,
    /// The bytes of one element, with all its fields.
    pub(super) record: usize,
}

pub(super) struct Field {
    pub(super) name: String,
    pub(super) offset: usize,
    /// The shape of the field within one element.
    pub(super) shape: Vec<usize>,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Number(Scalar),
    /// A `datetime64` or a `timedelta64`, and its ticks in a second.
    Time(Scalar, f64),
    Other,
}

fn broken() -> Failure {
    Failure::damaged("an array's header is not valid")
}

impl Header {
    /// Reads up to the data. `work` adds up the effort spent on the file's headers.
    pub(super) fn read(mut source: impl Read, work: &mut usize) -> Result<Self, Failure> {
        let start = unpack(&mut source, 8)?;
        let (size_bytes, is_latin1) = match start.strip_prefix(b"\x93NUMPY") {
            Some([1, _]) => (2, true),
            Some([2, _]) => (4, true),
            Some([3, _]) => (4, false),
            _ => return Err(broken()),
        };
        let size = unpack(&mut source, size_bytes)?;
        let size = size.iter().rfold(0, |size, &byte| size << 8 | usize::from(byte));
        let mut spend = |effort: usize| {
            *work = work.saturating_add(effort);
            Failure::limit(*work, MAX_PARSING_WORK, "steps to parse NumPy's headers")
        };
        spend(size)?;
        let bytes = unpack(&mut source, size)?;
        let text = match is_latin1 {
            true => encoding_rs::mem::decode_latin1(&bytes),
            false => String::from_utf8_lossy(&bytes),
        };
        let (text, depth) = without_longs(text.trim());
        spend(text.len().saturating_mul(2_usize.saturating_pow(depth)))?;
        let literal = text.parse().map_err(|_| broken())?;
        Self::new(&literal, start.len() + size_bytes + size).ok_or_else(broken)
    }

    fn new(literal: &Value, length: usize) -> Option<Self> {
        let entries = literal.as_dict()?;
        let entry = |name: &str| {
            let is_it = |(key, _): &&(Value, Value)| key.as_string().is_some_and(|key| key == name);
            entries.iter().find(is_it).map(|(_, value)| value)
        };
        let order = if entry("fortran_order")?.as_boolean()? {
            Order::ColumnMajor
        } else {
            Order::RowMajor
        };
        let shape = lengths(entry("shape")?)?;
        let mut header = Self { length, shape, order, fields: Vec::new(), record: 0 };
        if header.add_fields("", entry("descr")?, &[]).is_none() {
            // With a pickled object in it, nothing in the array can be reached.
            header.fields.iter_mut().for_each(|field| field.kind = Kind::Other);
            header.push("", &[], Kind::Other, 0);
        }
        Some(header)
    }

    /// A type is a string, or a list of fields `(name, type)` and `(name, type, shape)`.
    fn add_fields(&mut self, name: &str, descr: &Value, shape: &[usize]) -> Option<()> {
        let Some(fields) = descr.as_list() else {
            let (kind, size) = kind(descr.as_string()?)?;
            self.push(name, shape, kind, size);
            return Some(());
        };
        let (first, start) = (self.fields.len(), self.record);
        for field in fields {
            let [own, descr, shape @ ..] = &field.as_tuple()?[..] else { return None };
            // A field with a title is named `(title, name)`.
            let own = own.as_tuple().and_then(|pair| pair.last()).unwrap_or(own).as_string()?;
            let shape = shape.first().map_or(Some(Vec::new()), lengths)?;
            self.add_fields(&nested(name, own), descr, &shape)?;
            // Padding has no name.
            self.fields.pop_if(|_| own.is_empty());
        }
        if !shape.is_empty() {
            let size = self.record - start;
            self.fields.truncate(first);
            self.record = start;
            self.push(name, shape, Kind::Other, size);
        }
        Some(())
    }

    fn push(&mut self, name: &str, shape: &[usize], kind: Kind, size: usize) {
        self.fields.push(Field {
            name: name.into(),
            offset: self.record,
            shape: shape.into(),
            kind,
        });
        self.record = self.record.saturating_add(size.saturating_mul(element_count(shape)));
    }
}

/// Drops the `L` of Python 2's `800L`, which the parser doesn't know, and finds how deep the brackets go.
fn without_longs(text: &str) -> (String, u32) {
    let (mut plain, mut quote, mut escaped) = (String::new(), None, false);
    let (mut depth, mut deepest) = (0_u32, 0);
    for letter in text.chars() {
        match (quote, letter) {
            (Some(_), _) if escaped => escaped = false,
            (Some(_), '\\') => escaped = true,
            (Some(mark), _) => quote = quote.filter(|_| letter != mark),
            (None, '\'' | '"') => quote = Some(letter),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth = depth.saturating_sub(1),
            (None, 'L') => continue,
            (None, _) => {}
        }
        deepest = deepest.max(depth);
        plain.push(letter);
    }
    (plain, deepest)
}

fn lengths(shape: &Value) -> Option<Vec<usize>> {
    shape.as_tuple()?.iter().map(|length| length.as_integer()?.try_into().ok()).collect()
}

/// What a type such as `<f8` or `<M8[ns]` holds, and its bytes.
fn kind(text: &str) -> Option<(Kind, usize)> {
    let &[order, letter, ..] = text.as_bytes() else { return None };
    let (size, unit) = text.get(2..)?.split_once('[').unwrap_or((&text[2..], ""));
    let size: usize = size.parse().ok().filter(|_| letter != b'O')?;
    let scalar = |kind| Scalar { kind, size, big_endian: order == b'>' };
    let ticks_per_second = match unit {
        "s]" => Some(1.0),
        "ms]" => Some(1e3),
        "us]" => Some(1e6),
        "ns]" => Some(1e9),
        _ => None,
    };
    Some(match (letter, ticks_per_second) {
        (b'U', _) => (Kind::Other, size.checked_mul(4)?),
        (b'b', _) if size == 1 => (Kind::Number(scalar(b'u')), size),
        (b'M' | b'm', Some(ticks)) if size == 8 => (Kind::Time(scalar(b'i'), ticks), size),
        _ if scalar(letter).is_real() => (Kind::Number(scalar(letter)), size),
        _ => (Kind::Other, size),
    })
}
