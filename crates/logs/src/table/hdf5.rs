//! MAT files of version 7.3, which are HDF5 files with a group for each struct.

use hdf5_pure::{AttrValue, DType, Dataset, File};

use super::arrays::{Arrays, element_count, nested};
use super::{Failure, MAX_COLUMNS, MAX_DEPTH};

pub(super) fn read(bytes: Vec<u8>, arrays: &mut Arrays) -> Result<(), Failure> {
    let file = File::from_bytes(bytes).map_err(Failure::damaged)?;
    let (mut pending, mut visited) = (vec![(file.root(), String::new(), 0)], 0);
    while let Some((group, prefix, depth)) = pending.pop() {
        // Groups can be linked into cycles.
        Failure::limit(depth, MAX_DEPTH, "nested structs")?;
        for name in group.datasets().map_err(Failure::damaged)? {
            let dataset = group.dataset(&name).map_err(Failure::damaged)?;
            read_dataset(&nested(&prefix, &name), &dataset, arrays)?;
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
    Ok(())
}

fn read_dataset(name: &str, dataset: &Dataset, arrays: &mut Arrays) -> Result<(), Failure> {
    use DType::{F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
    let attributes = dataset.attrs().map_err(Failure::damaged)?;
    // Text, empty arrays and objects are stored as integers too.
    let disguised = attributes.get("MATLAB_class").and_then(AttrValue::as_str) == Some("char")
        || ["MATLAB_empty", "MATLAB_object_decode"].iter().any(|&key| attributes.contains_key(key));
    let dtype = dataset.dtype().map_err(Failure::damaged)?;
    if disguised || !matches!(dtype, F32 | F64 | I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64) {
        return arrays.add_other(name);
    }
    let shape = dataset.shape().map_err(Failure::damaged)?;
    // MATLAB writes the axes in reverse, so that its first one runs fastest.
    let shape: Vec<usize> =
        shape.iter().rev().map(|&n| n.try_into().unwrap_or(usize::MAX)).collect();
    let count = element_count(&shape)?;
    let values = dataset.read_f64().map_err(Failure::damaged)?;
    if values.len() != count {
        return Err(Failure::damaged(format!("`{name}` is not as long as its shape says")));
    }
    arrays.add(name, &shape, true, |index| values[index])
}
