//! HDF5 files, among them MAT files of version 7.3, which have a group for each struct.

use std::collections::VecDeque;

use hdf5_pure::{AttrValue, DType, Dataset, Datatype, DatatypeByteOrder, File, Group, Object};

use super::arrays::{Arrays, LABEL_FIELDS, LABELLED_FIELDS, Order, Plan, element_count, nested};
use super::scalar::Scalar;
use super::stored::Stored;
use crate::failure::Failure;
use crate::limits::{MAX_COLUMNS, MAX_DEPTH};

/// How many bytes a chunk may hold beyond those of its dataset. Each chunk is unpacked whole.
const SPARE_BYTES: usize = 1 << 27;
/// The most characters in the name that stands beside a struct's data.
const MAX_LABEL: usize = 256;

pub(super) fn open(stored: Stored) -> Result<File, Failure> {
    let file = match stored {
        Stored::File(_, path) => File::open_streaming(path),
        Stored::Memory(bytes) => File::from_bytes(bytes),
    };
    file.map_err(Failure::damaged)
}

pub(crate) fn read_mat73(stored: Stored, arrays: &mut Arrays) -> Result<(), Failure> {
    read(&open(stored)?, Order::ColumnMajor, arrays)
}

pub(super) fn read(file: &File, order: Order, arrays: &mut Arrays) -> Result<(), Failure> {
    let mut walk =
        Walk { arrays, order, pending: VecDeque::new(), visited: 0, planned: Vec::new() };
    walk.visit_group(&file.root(), "", 0)?;
    while let Some((group, name, depth)) = walk.pending.pop_front() {
        let result = walk.visit_group(&group, &name, depth);
        walk.forgive(&name, result)?;
    }
    walk.planned.into_iter().try_for_each(|variable| variable.fill(arrays))
}

struct Walk<'a, 'b> {
    arrays: &'a mut Arrays<'b>,
    order: Order,
    /// Groups still to be visited, with their names and depths.
    pending: VecDeque<(Group, String, usize)>,
    visited: usize,
    planned: Vec<Variable>,
}

impl Walk<'_, '_> {
    /// Damage, and the limits on walking, matter only in what was asked for.
    fn forgive(&mut self, name: &str, result: Result<(), Failure>) -> Result<(), Failure> {
        match result {
            Err(_) if !self.arrays.wanted.is_within(name) => self.arrays.add_other(name),
            result => result,
        }
    }

    /// Counts an object that nobody named. Groups can be linked into circles.
    fn count_visit(&mut self, name: &str) -> Result<(), Failure> {
        let wanted = self.arrays.wanted;
        if wanted.is_everything() || !wanted.is_within(name) {
            self.visited += 1;
            return Failure::limit(self.visited, MAX_COLUMNS, "groups and datasets");
        }
        Ok(())
    }

    fn visit_group(&mut self, group: &Group, prefix: &str, depth: usize) -> Result<(), Failure> {
        Failure::limit(depth, MAX_DEPTH, "nested structs")?;
        self.count_visit(prefix)?;
        let fields = group.datasets().map_err(Failure::damaged)?;
        let mut labels = fields.iter().filter(|field| LABEL_FIELDS.contains(&field.as_str()));
        let labels =
            labels.find_map(|field| elements(&group.dataset(field).ok()?).ok()).unwrap_or_default();
        for field in &fields {
            let labels = if LABELLED_FIELDS.contains(&field.as_str()) { &labels[..] } else { &[] };
            let result = self.visit_field(group, [prefix, field], labels, depth);
            self.forgive(&nested(prefix, field), result)?;
        }
        // `#refs#` and `#subsystem#` hold the insides of struct arrays, cells and objects.
        for field in
            group.groups().map_err(Failure::damaged)?.iter().filter(|name| !name.starts_with('#'))
        {
            let name = nested(prefix, field);
            let inner =
                self.count_visit(&name).and_then(|()| group.group(field).map_err(Failure::damaged));
            let result =
                inner.map(|inner| self.pending.push_back((inner, name.clone(), depth + 1)));
            self.forgive(&name, result)?;
        }
        Ok(())
    }

    fn visit_field(
        &mut self,
        group: &Group,
        [prefix, field]: [&str; 2],
        labels: &[Object],
        depth: usize,
    ) -> Result<(), Failure> {
        self.count_visit(&nested(prefix, field))?;
        let elements = elements(&group.dataset(field).map_err(Failure::damaged)?)?;
        let count = elements.len();
        for (index, element) in elements.into_iter().enumerate() {
            let element_name =
                if count == 1 { prefix.into() } else { nested(prefix, &(index + 1).to_string()) };
            let name = nested(&element_name, field);
            let result = if count == 1 { Ok(()) } else { self.count_visit(&name) };
            let result = result.and_then(|()| match element {
                Object::Dataset(dataset) => {
                    let alias = labels.get(index).and_then(characters).unwrap_or_default();
                    self.plan(*dataset, [&name, &alias])
                }
                Object::Group(inner) => {
                    self.pending.push_back((inner, name.clone(), depth + 1));
                    Ok(())
                }
                _ => self.arrays.add_other(&name),
            });
            self.forgive(&name, result)?;
        }
        Ok(())
    }

    fn plan(&mut self, dataset: Dataset, [name, alias]: [&str; 2]) -> Result<(), Failure> {
        let attributes = dataset.attrs().unwrap_or_default();
        let text = |key: &str| attributes.get(key).and_then(AttrValue::as_str);
        // MATLAB stores text, empty arrays and objects as integers too.
        let disguised = text("MATLAB_class") == Some("char")
            || ["MATLAB_empty", "MATLAB_object_decode"]
                .iter()
                .any(|&key| attributes.contains_key(key));
        let datatype = dataset.datatype().map_err(Failure::damaged)?;
        let mut shape = lengths(&dataset.shape().map_err(Failure::damaged)?);
        // A dataset with no values at all has the shape of a scalar.
        let is_null = shape.is_empty()
            && scalar(&datatype).is_some()
            && dataset.read_raw().map_or(true, |bytes| bytes.is_empty());
        if self.order == Order::ColumnMajor {
            shape.reverse();
        }
        let members = match &datatype {
            _ if disguised || is_null => return self.arrays.add_other(name),
            // MATLAB's only compound type is the complex number.
            Datatype::Compound { members, .. } if self.order == Order::RowMajor => members
                .iter()
                .map(|m| (nested(name, &m.name), m.byte_offset as usize, &m.datatype))
                .collect(),
            datatype => vec![(name.to_owned(), 0, datatype)],
        };
        let (record, mut plans) = (datatype.type_size() as usize, Vec::new());
        for (name, offset, datatype) in members {
            let Some(scalar) = scalar(datatype).filter(|s| offset.saturating_add(s.size) <= record)
            else {
                self.arrays.add_other(&name)?;
                continue;
            };
            let plan = self.arrays.plan([&name, alias], &shape, self.order)?;
            plans.extend(plan.map(|plan| (plan, offset, scalar)));
        }
        if !plans.is_empty() {
            let unit = ["units", "unit"].into_iter().find_map(text).unwrap_or_default().into();
            let bytes = element_count(&shape).saturating_mul(record);
            self.planned.push(Variable { dataset, unit, bytes, record, plans });
        }
        Ok(())
    }
}

/// A dataset of which something is wanted.
struct Variable {
    dataset: Dataset,
    unit: String,
    bytes: usize,
    /// The bytes of one element.
    record: usize,
    /// For each member of the element, its plan, its offset and its type.
    plans: Vec<(Plan, usize, Scalar)>,
}

impl Variable {
    fn fill(self, arrays: &mut Arrays) -> Result<(), Failure> {
        arrays.allow_bytes(self.bytes)?;
        require_small_chunks(&self.dataset, self.bytes)?;
        let bytes = self.dataset.read_raw().map_err(Failure::damaged)?;
        if bytes.len() != self.bytes {
            return Err(Failure::damaged("a dataset is not as long as its shape says"));
        }
        for (plan, offset, scalar) in &self.plans {
            arrays.fill(plan, &self.unit, |index| {
                scalar.decode(&bytes[index * self.record + offset..])
            });
        }
        Ok(())
    }
}

pub(super) fn require_small_chunks(dataset: &Dataset, bytes: usize) -> Result<(), Failure> {
    let chunk = dataset.chunk_shape().map_err(Failure::damaged)?.unwrap_or_default();
    let record = dataset.element_size().map_err(Failure::damaged)? as usize;
    let unpacked = element_count(&lengths(&chunk)).saturating_mul(record);
    Failure::limit(unpacked.saturating_sub(bytes), SPARE_BYTES, "unused bytes in a chunk")?;
    // The library sets aside whatever size a chunk's index claims.
    let most = unpacked.saturating_mul(2).saturating_add(SPARE_BYTES) as u64;
    match dataset.chunks().unwrap_or_default().iter().any(|chunk| chunk.storage_size > most) {
        true => Err(Failure::damaged("a chunk is stored in far more bytes than it holds")),
        false => Ok(()),
    }
}

/// A field's value in each element of its struct. In an array of structs, the field lists references.
fn elements(field: &Dataset) -> Result<Vec<Object>, Failure> {
    // A cell array lists references too, but has a class.
    let is_list = matches!(field.dtype(), Ok(DType::ObjectReference))
        && field.attrs().is_ok_and(|attributes| !attributes.contains_key("MATLAB_class"));
    if !is_list {
        return Ok(vec![Object::Dataset(Box::new(field.clone()))]);
    }
    let count = element_count(&lengths(&field.shape().map_err(Failure::damaged)?));
    Failure::limit(count, MAX_COLUMNS, "structs in an array")?;
    require_small_chunks(field, 0)?;
    field.dereference().map_err(Failure::damaged)
}

/// The text of one of MATLAB's character arrays.
fn characters(object: &Object) -> Option<String> {
    let Object::Dataset(dataset) = object else { return None };
    let is_short = element_count(&lengths(&dataset.shape().ok()?)) <= MAX_LABEL;
    let is_text = matches!(dataset.dtype(), Ok(DType::U16)) && !dataset.is_chunked();
    String::from_utf16(&(is_short && is_text).then(|| dataset.read_u16())?.ok()?).ok()
}

pub(super) fn lengths(shape: &[u64]) -> Vec<usize> {
    shape.iter().map(|&length| length.try_into().unwrap_or(usize::MAX)).collect()
}

/// `None` unless the type is a real number. Booleans are an enumeration of 0 and 1.
pub(super) fn scalar(datatype: &Datatype) -> Option<Scalar> {
    let (kind, order) = match datatype {
        Datatype::Enumeration { base_type, size, .. } if base_type.type_size() == *size => {
            return scalar(base_type);
        }
        Datatype::FloatingPoint(float) => (b'f', float.byte_order()),
        Datatype::FixedPoint(whole) => {
            (if whole.layout().signed() { b'i' } else { b'u' }, whole.byte_order())
        }
        // PyTables writes booleans so.
        Datatype::BitField(bits) => (b'u', bits.byte_order()),
        _ => return None,
    };
    let (size, big_endian) = (datatype.type_size() as usize, order == DatatypeByteOrder::BigEndian);
    let scalar = Scalar { kind, size, big_endian };
    (scalar.is_real() && order != DatatypeByteOrder::Vax).then_some(scalar)
}
