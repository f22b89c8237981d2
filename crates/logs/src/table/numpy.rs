//! NumPy's NPY files, and NPZ archives of them. Pickled objects are never loaded.

use std::io::{Cursor, Read};

use super::arrays::{Arrays, Scalar, element_count, nested};
use super::{Failure, MAX_BYTES, MAX_VALUES};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// Enough of an array to hold any ordinary header.
const HEAD_BYTES: u64 = 1024;
const NOT_A_TIME: f64 = i64::MIN as f64;

pub(super) fn read_archive(bytes: Vec<u8>, arrays: &mut Arrays) -> Result<(), Failure> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(Failure::damaged)?;
    // The headers go first, so that too many values are refused before they are unpacked.
    let (mut members, mut values, mut size) = (Vec::new(), 0, 0_usize);
    for index in 0..archive.len() {
        let member = archive.by_index(index).map_err(Failure::damaged)?;
        let name = String::from_utf8_lossy(member.name_raw()).into_owned();
        let Some(name) = name.strip_suffix(".npy") else { continue };
        size = size.saturating_add(member.size().try_into().unwrap_or(usize::MAX));
        Failure::limit(size, MAX_BYTES, "unpacked bytes")?;
        let mut head = Vec::new();
        member.take(HEAD_BYTES).read_to_end(&mut head).map_err(Failure::damaged)?;
        if let Some((shape, _)) = split_header(&head).and_then(|(header, _)| shape(header)) {
            values += element_count(&shape)?;
            Failure::limit(values, MAX_VALUES, "values")?;
        }
        members.push((index, name.to_owned()));
    }
    if members.is_empty() {
        return Err(Failure::Unsupported("a workbook, or a ZIP archive of no arrays"));
    }
    members.into_iter().try_for_each(|(index, name)| {
        let bytes = arrays.unpack(archive.by_index(index).map_err(Failure::damaged)?)?;
        read_array(&name, &bytes, arrays)
    })
}

pub(super) fn read_array(name: &str, bytes: &[u8], arrays: &mut Arrays) -> Result<(), Failure> {
    let broken = || Failure::damaged("an array's header is not valid");
    let (header, data) = split_header(bytes).ok_or_else(broken)?;
    let (shape, column_major) = shape(header).ok_or_else(broken)?;
    let Some(fields) = fields(header) else { return arrays.add_other(name) };

    let record = fields.iter().fold(0, |sum: usize, (.., scalar)| sum.saturating_add(scalar.size));
    if element_count(&shape)?.saturating_mul(record) > data.len() {
        return Err(Failure::damaged("an array is shorter than its header says"));
    }
    let mut offset = 0_usize;
    for (field, kind, scalar) in fields {
        let name = if field.is_empty() { name.into() } else { nested(name, field) };
        let stored = |scalar: Scalar, index| scalar.decode(&data[index * record + offset..]);
        if scalar.is_real() {
            arrays.add(&name, &shape, column_major, |index| stored(scalar, index))?;
        } else if let Some(per_second) = ticks_per_second(kind) {
            let first = arrays.len();
            arrays.add(&name, &shape, column_major, |index| {
                let ticks = stored(Scalar { kind: b'i', ..scalar }, index);
                if ticks == NOT_A_TIME { f64::NAN } else { ticks / per_second }
            })?;
            arrays.mark_as_seconds(first);
        } else if scalar.kind != b'V' {
            arrays.add_other(&name)?;
        }
        offset = offset.saturating_add(scalar.size);
    }
    Ok(())
}

/// The header, such as `{'descr': '<f8', 'fortran_order': False, 'shape': (3, 2), }`, and the data.
fn split_header(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let (length, rest) = match bytes.strip_prefix(MAGIC)? {
        [1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return None,
    };
    let (header, data) = rest.split_at_checked(length as usize)?;
    Some((str::from_utf8(header).ok()?, data))
}

fn value<'a>(header: &'a str, key: &str) -> Option<&'a str> {
    Some(header.split_once(&format!("'{key}':"))?.1.trim_start())
}

fn shape(header: &str) -> Option<(Vec<usize>, bool)> {
    let (lengths, _) = value(header, "shape")?.strip_prefix('(')?.split_once(')')?;
    let lengths = lengths.split(',').map(str::trim).filter(|length| !length.is_empty());
    let shape = lengths.map(|length| length.parse().ok()).collect::<Option<_>>()?;
    Some((shape, value(header, "fortran_order")?.starts_with("True")))
}

/// Each field of a flat record type with its type, or one unnamed field for a plain type.
fn fields(header: &str) -> Option<Vec<(&str, &str, Scalar)>> {
    let descr = value(header, "descr")?;
    let Some(list) = descr.strip_prefix('[') else {
        let kind = descr.split('\'').nth(1)?;
        return Some(vec![("", kind, scalar(kind)?)]);
    };
    // Split at its quotation marks, `('t', '<f8'), ('q', '<f4')]` has four parts a field.
    let mut parts = list.split('\'').skip(1);
    let mut fields = Vec::new();
    loop {
        let (name, _, kind, after) = (parts.next()?, parts.next()?, parts.next()?, parts.next()?);
        fields.push((name, kind, scalar(kind)?));
        match after.strip_prefix(')')?.trim_start_matches([',', ' ']) {
            "(" => {}
            end => return end.starts_with(']').then_some(fields),
        }
    }
}

/// For a `datetime64` or a `timedelta64`, such as `<M8[ns]`.
fn ticks_per_second(kind: &str) -> Option<f64> {
    match kind.get(1..)?.strip_prefix(['M', 'm'])? {
        "8[s]" => Some(1.0),
        "8[ms]" => Some(1e3),
        "8[us]" => Some(1e6),
        "8[ns]" => Some(1e9),
        _ => None,
    }
}

/// A type string such as `<f8`.
fn scalar(text: &str) -> Option<Scalar> {
    let &[order, kind, ..] = text.as_bytes() else { return None };
    let size: usize = text.get(2..)?.split('[').next()?.parse().ok()?;
    Some(Scalar {
        kind: if kind == b'b' { b'u' } else { kind },
        size: if kind == b'U' { size.checked_mul(4)? } else { size },
        big_endian: order == b'>',
    })
}
