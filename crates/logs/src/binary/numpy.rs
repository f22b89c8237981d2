//! NumPy's NPY files, and NPZ archives of them. Pickled objects are never loaded.

use std::io::{BufReader, Cursor, Read, Seek};

use super::arrays::{Arrays, Order, Plan, element_count, nested, unpack};
use super::npy_header::{Header, Kind};
use super::stored::Stored;
use crate::failure::Failure;

const NOT_A_TIME: f64 = i64::MIN as f64;

pub(crate) fn read_npy(stored: Stored, arrays: &mut Arrays) -> Result<(), Failure> {
    let bytes = stored.into_bytes()?;
    let array = Array::plan("", Header::read(&bytes[..], &mut 0)?, arrays)?;
    array.fill(&bytes, arrays)
}

pub(crate) fn read_npz(stored: Stored, arrays: &mut Arrays) -> Result<(), Failure> {
    match stored {
        Stored::File(file, _) => read_archive(BufReader::new(file), arrays),
        Stored::Memory(bytes) => read_archive(Cursor::new(bytes), arrays),
    }
}

fn read_archive(source: impl Read + Seek, arrays: &mut Arrays) -> Result<(), Failure> {
    let mut archive = zip::ZipArchive::new(source).map_err(Failure::damaged)?;
    let (mut members, mut work, mut has_arrays) = (Vec::new(), 0, false);
    for index in 0..archive.len() {
        let name = archive.by_index_raw(index).map_err(Failure::damaged)?.name_raw().to_vec();
        let name = String::from_utf8_lossy(&name);
        let Some(name) = name.strip_suffix(".npy") else { continue };
        has_arrays = true;
        let member = archive.by_index(index).map_err(Failure::damaged);
        match member.and_then(|member| Header::read(member, &mut work)) {
            Ok(header) => members.push((index, Array::plan(name, header, arrays)?)),
            Err(failure) if arrays.wanted.is_within(name) => return Err(failure),
            Err(_) => arrays.add_other(name)?,
        }
        members.pop_if(|(_, array)| array.plans.is_empty());
    }
    if !has_arrays {
        return Err(Failure::Unsupported("a workbook, or a ZIP archive of no arrays"));
    }
    members.iter().try_for_each(|(_, array)| arrays.allow_bytes(array.bytes()))?;
    members.into_iter().try_for_each(|(index, array)| {
        let member = archive.by_index(index).map_err(Failure::damaged)?;
        // Reading past the end has the checksum checked.
        array.fill(&unpack(member, array.bytes() + 1)?, arrays)
    })
}

struct Array {
    header: Header,
    /// For each field that is wanted, its index and its plan.
    plans: Vec<(usize, Plan)>,
}

impl Array {
    fn plan(name: &str, header: Header, arrays: &mut Arrays) -> Result<Self, Failure> {
        let mut plans = Vec::new();
        for (index, field) in header.fields.iter().enumerate() {
            let name = if field.name.is_empty() { name.into() } else { nested(name, &field.name) };
            let order = if field.shape.is_empty() { header.order } else { Order::RowMajor };
            let shape = [&header.shape[..], &field.shape].concat();
            match field.kind {
                Kind::Other => arrays.add_other(&name)?,
                _ => {
                    plans.extend(arrays.plan([&name, ""], &shape, order)?.map(|plan| (index, plan)))
                }
            }
        }
        Ok(Self { header, plans })
    }

    /// With its header.
    fn bytes(&self) -> usize {
        let Header { length, shape, record, .. } = &self.header;
        element_count(shape).saturating_mul(*record).saturating_add(*length)
    }

    fn fill(&self, bytes: &[u8], arrays: &mut Arrays) -> Result<(), Failure> {
        if !self.plans.is_empty() && bytes.len() < self.bytes() {
            return Err(Failure::damaged("an array is shorter than its header says"));
        }
        for (index, plan) in &self.plans {
            let field = &self.header.fields[*index];
            let (data, inner) =
                (&bytes[self.header.length + field.offset..], element_count(&field.shape));
            let at = |index: usize, size: usize| {
                &data[index / inner * self.header.record + index % inner * size..]
            };
            match field.kind {
                Kind::Number(scalar) => {
                    arrays.fill(plan, "", |index| scalar.decode(at(index, scalar.size)))
                }
                Kind::Time(scalar, per_second) => arrays.fill(plan, "s", |index| {
                    let ticks = scalar.decode(at(index, scalar.size));
                    if ticks == NOT_A_TIME { f64::NAN } else { ticks / per_second }
                }),
                Kind::Other => {}
            }
        }
        Ok(())
    }
}
