//! Files that exist for one test.

use logs::{Change, Note, ReadError, Table};
use proptest::test_runner::{Config, RngSeed};

pub(crate) fn read(bytes: impl AsRef<[u8]>) -> Result<Table, ReadError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Table::read(&file)
}

/// Reads files called `a.csv`, `b.csv` and so on.
pub(crate) fn runs(
    files: &[impl AsRef<[u8]>],
    columns: &[&str],
    others: &[&str],
) -> Result<Vec<Table>, ReadError> {
    let folder = tempfile::tempdir().unwrap();
    let paths: Vec<_> =
        ('a'..).take(files.len()).map(|name| folder.path().join(format!("{name}.csv"))).collect();
    paths.iter().zip(files).for_each(|(path, bytes)| std::fs::write(path, bytes).unwrap());
    Table::read_runs(&paths, columns, others).collect()
}

pub(crate) fn run(bytes: impl AsRef<[u8]>, columns: &[&str]) -> Result<Table, ReadError> {
    Ok(runs(&[bytes], columns, &[])?.remove(0))
}

pub(crate) fn counts(notes: &[Note]) -> Vec<(Change, usize)> {
    notes.iter().map(|note| (note.change, note.rows)).collect()
}

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}
