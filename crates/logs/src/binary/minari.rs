//! Minari's HDF5 files, which have a group for each episode, as one table of transitions.

use std::path::{Path, PathBuf};

use hdf5_pure::Group;

use super::arrays::{Arrays, Order, element_count, nested};
use super::hdf5::{self, lengths, require_small_chunks, scalar};
use super::stored::Stored;
use crate::failure::Failure;
use crate::limits::{MAX_COLUMNS, MAX_DEPTH, MAX_VALUES};

const MAX_EPISODES: usize = 1_000_000;
const OBSERVATIONS: &str = "observations";
const FIELDS: [&str; 5] = [OBSERVATIONS, "actions", "rewards", "terminations", "truncations"];

/// The file that holds the episodes of a dataset's folder.
pub(crate) fn file_in(folder: &Path) -> Result<PathBuf, Failure> {
    let places = ["data/main_data.hdf5", "main_data.hdf5"].map(|place| folder.join(place));
    let kind = "a folder, and no Minari dataset in the format hdf5";
    places.into_iter().find(|place| place.is_file()).ok_or(Failure::Unsupported(kind))
}

/// Any HDF5 file. One of Minari's is read as transitions, unless an episode is asked for by name.
pub(crate) fn read_hdf5(stored: Stored, arrays: &mut Arrays) -> Result<(), Failure> {
    let file = hdf5::open(stored)?;
    match episodes(&file.root()).filter(|_| !arrays.wanted.has_prefix("episode_")) {
        Some(numbers) => read(&file.root(), &numbers, arrays),
        None => hdf5::read(&file, Order::RowMajor, arrays),
    }
}

/// The numbers of the episodes in rising order, if the file is Minari's.
fn episodes(root: &Group) -> Option<Vec<u64>> {
    let number = |name: &String| name.strip_prefix("episode_")?.parse().ok();
    let mut numbers: Vec<u64> = root.groups().ok()?.iter().map(number).collect::<Option<_>>()?;
    numbers.sort_unstable();
    let first = root.group(&format!("episode_{}", numbers.first()?)).ok()?;
    first.dataset("terminations").is_ok().then_some(numbers)
}

/// Gives a row for each step. An episode has one observation more than it has steps, so those after
/// each step become `next_observations`. The column `episode` numbers the episodes.
fn read(root: &Group, numbers: &[u64], arrays: &mut Arrays) -> Result<(), Failure> {
    Failure::limit(numbers.len(), MAX_EPISODES, "episodes")?;
    let open = |number: &u64| root.group(&format!("episode_{number}")).map_err(Failure::damaged);
    let mut leaves = Vec::new();
    list(&open(&numbers[0])?, &[], &mut leaves, &mut 0)?;
    let mut fields: Vec<_> = leaves.into_iter().map(|path| Field::new(path, arrays)).collect();
    let mut episode = Vec::new();
    for number in numbers {
        let group = open(number)?;
        let shape = group.dataset("terminations").and_then(|flags| flags.shape());
        let steps = lengths(&shape.map_err(Failure::damaged)?).first().copied().unwrap_or(0);
        let rows = episode.len().saturating_add(steps);
        let widths = fields.iter().map(|field| field.width.unwrap_or(0)).sum::<usize>();
        Failure::limit(rows.saturating_mul(widths + 1), MAX_VALUES, "values")?;
        for field in fields.iter_mut().filter(|field| field.is_wanted) {
            field.append(&group, *number, steps, arrays)?;
        }
        episode.resize(rows, *number as f64);
    }
    for Field { path, width, values, next, .. } in fields {
        let name = path.join(".");
        add(&name, &values, width.unwrap_or(0), arrays)?;
        if path[0] == OBSERVATIONS {
            add(&format!("next_{name}"), &next, width.unwrap_or(0), arrays)?;
        }
    }
    add("episode", &episode, 1, arrays)
}

fn add(name: &str, values: &[f64], width: usize, arrays: &mut Arrays) -> Result<(), Failure> {
    if values.is_empty() {
        return arrays.add_unread(name);
    }
    let plan = arrays.plan_rows(name, values.len() / width, width)?;
    plan.iter().for_each(|plan| arrays.fill(plan, "", |index| values[index]));
    Ok(())
}

/// Finds the datasets under the `FIELDS`. A space of several parts is a group.
fn list(
    group: &Group,
    path: &[String],
    leaves: &mut Vec<Vec<String>>,
    visited: &mut usize,
) -> Result<(), Failure> {
    Failure::limit(path.len(), MAX_DEPTH, "nested structs")?;
    let [datasets, groups] =
        [group.datasets(), group.groups()].map(|names| names.map_err(Failure::damaged));
    let (datasets, groups) = (datasets?, groups?);
    let mut names: Vec<_> = datasets.iter().chain(&groups).collect();
    names.retain(|name| !path.is_empty() || FIELDS.contains(&name.as_str()));
    // This is the order in which Gymnasium flattens a `Dict`, and a `Tuple`, whose parts are `_index_k`.
    let place = |name: &str| name.strip_prefix("_index_").and_then(|k| k.parse::<usize>().ok());
    names.sort_by_key(|&name| (place(name), name));
    for name in names {
        *visited += 1;
        Failure::limit(*visited, MAX_COLUMNS, "groups and datasets")?;
        let inner = [path, std::slice::from_ref(name)].concat();
        match datasets.contains(name) {
            true => leaves.push(inner),
            false => list(&group.group(name).map_err(Failure::damaged)?, &inner, leaves, visited)?,
        }
    }
    Ok(())
}

/// One dataset, over all the episodes.
struct Field {
    path: Vec<String>,
    is_wanted: bool,
    /// The numbers in a row, once an episode has been read.
    width: Option<usize>,
    values: Vec<f64>,
    next: Vec<f64>,
}

impl Field {
    fn new(path: Vec<String>, arrays: &Arrays) -> Self {
        let names = [path.join("."), format!("next_{}", path.join("."))];
        let is_wanted =
            names.iter().any(|name| arrays.wanted.is_within(name) || arrays.wanted.has_whole(name));
        Self { path, is_wanted, width: None, values: Vec::new(), next: Vec::new() }
    }

    fn append(
        &mut self,
        episode: &Group,
        number: u64,
        steps: usize,
        arrays: &mut Arrays,
    ) -> Result<(), Failure> {
        let name = nested(&format!("episode_{number}"), &self.path.join("."));
        let fault =
            |problem: &dyn std::fmt::Display| Failure::damaged(format!("`{name}`: {problem}"));
        let dataset = episode.dataset(&self.path.join("/")).map_err(|cause| fault(&cause))?;
        let datatype = dataset.datatype().map_err(|cause| fault(&cause))?;
        let scalar = scalar(&datatype).ok_or_else(|| Failure::NotNumeric(name.clone()))?;
        let shape = lengths(&dataset.shape().map_err(|cause| fault(&cause))?);
        let (rows, width) = (
            steps + usize::from(self.path[0] == OBSERVATIONS),
            element_count(shape.get(1..).unwrap_or_default()),
        );
        if shape.first() != Some(&rows) || *self.width.get_or_insert(width) != width {
            return Err(fault(&format!(
                "the shape {shape:?} doesn't suit {steps} steps, or the other episodes"
            )));
        }
        Failure::limit(width, MAX_COLUMNS, "columns")?;
        Failure::limit(self.values.len() + rows * width, MAX_VALUES, "values")?;
        let size = rows * width * scalar.size;
        arrays.allow_bytes(size)?;
        require_small_chunks(&dataset, size)?;
        let bytes = dataset.read_raw().map_err(|cause| fault(&cause))?;
        if bytes.len() != size {
            return Err(fault(&"it is not as long as its shape says"));
        }
        let values = || bytes.chunks_exact(scalar.size).map(|bytes| scalar.decode(bytes));
        self.values.extend(values().take(steps * width));
        if rows > steps {
            self.next.extend(values().skip(width));
        }
        Ok(())
    }
}
