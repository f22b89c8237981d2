//! MAT files of version 7.3, which are HDF5 files with a group for each struct.

use hdf5_pure::{AttrValue, DType, Dataset, File};

use super::arrays::{Arrays, element_count, nested};
use super::{Failure, MAX_COLUMNS, MAX_DEPTH, MAX_VALUES};

/// How many values a chunk may hold beyond those of its variable. Each chunk is unpacked whole.
const SPARE_VALUES: usize = 1 << 24;

pub(super) fn read(bytes: Vec<u8>, arrays: &mut Arrays) -> Result<(), Failure> {
    let file = File::from_bytes(bytes).map_err(Failure::damaged)?;
    // A few bytes can stand for any number of values, so all are counted before any is read.
    let (mut variables, mut total) = (Vec::new(), 0);
    for (name, dataset) in datasets(&file)? {
        let shape = numeric_shape(&dataset)?;
        total += shape.as_deref().map_or(Ok(0), element_count)?;
        Failure::limit(total, MAX_VALUES, "values")?;
        variables.push((name, dataset, shape));
    }
    variables.into_iter().try_for_each(|(name, dataset, shape)| match shape {
        Some(shape) => read_numbers(&name, &dataset, &shape, arrays),
        None => arrays.add_other(&name),
    })
}

fn datasets(file: &File) -> Result<Vec<(String, Dataset)>, Failure> {
    let mut found = Vec::new();
    let (mut pending, mut visited) = (vec![(file.root(), String::new(), 0)], 0);
    while let Some((group, prefix, depth)) = pending.pop() {
        // Groups can be linked into cycles.
        Failure::limit(depth, MAX_DEPTH, "nested structs")?;
        for name in group.datasets().map_err(Failure::damaged)? {
            let dataset = group.dataset(&name).map_err(Failure::damaged)?;
            found.push((nested(&prefix, &name), dataset));
            Failure::limit(found.len(), MAX_COLUMNS, "columns")?;
        }
        // `#refs#` and `#subsystem#` hold the insides of cells and objects.
        for name in
            group.groups().map_err(Failure::damaged)?.iter().filter(|name| !name.starts_with('#'))
        {
            visited += 1;
            Failure::limit(visited, MAX_COLUMNS, "structs")?;
            pending.push((
                group.group(name).map_err(Failure::damaged)?,
                nested(&prefix, name),
                depth + 1,
            ));
        }
    }
    Ok(found)
}

/// `None` unless the dataset holds real numbers.
fn numeric_shape(dataset: &Dataset) -> Result<Option<Vec<usize>>, Failure> {
    use DType::{F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
    let attributes = dataset.attrs().map_err(Failure::damaged)?;
    // Text, empty arrays and objects are stored as integers too.
    let disguised = attributes.get("MATLAB_class").and_then(AttrValue::as_str) == Some("char")
        || ["MATLAB_empty", "MATLAB_object_decode"].iter().any(|&key| attributes.contains_key(key));
    let dtype = dataset.dtype().map_err(Failure::damaged)?;
    if disguised || !matches!(dtype, F32 | F64 | I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64) {
        return Ok(None);
    }
    Ok(Some(axes(&dataset.shape().map_err(Failure::damaged)?)))
}

/// MATLAB writes the axes in reverse, so that its first one runs fastest.
fn axes(lengths: &[u64]) -> Vec<usize> {
    lengths.iter().rev().map(|&length| length.try_into().unwrap_or(usize::MAX)).collect()
}

fn read_numbers(
    name: &str,
    dataset: &Dataset,
    shape: &[usize],
    arrays: &mut Arrays,
) -> Result<(), Failure> {
    let count = element_count(shape)?;
    let chunk = dataset.chunk_shape().map_err(Failure::damaged)?.unwrap_or_default();
    let spare = element_count(&axes(&chunk))?.saturating_sub(count);
    Failure::limit(spare, SPARE_VALUES, "unused values in a chunk")?;
    let values = dataset.read_f64().map_err(Failure::damaged)?;
    if values.len() != count {
        return Err(Failure::damaged(format!("`{name}` is not as long as its shape says")));
    }
    arrays.add(name, shape, true, |index| values[index])
}
