//! Saving an experiment's results. Each file is written whole, or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use atomic_write_file::AtomicWriteFile;
use figures::Figure;
use serde::Serialize;

/// The folder of one experiment.
pub(crate) struct Output(PathBuf);

impl Output {
    pub(crate) fn create(folder: PathBuf) -> Result<Self> {
        fs::create_dir_all(&folder)
            .with_context(|| format!("can't create {}", folder.display()))?;
        Ok(Self(folder))
    }

    /// Saves `name.svg` and `name.png`.
    pub(crate) fn figure(&self, name: &str, figure: &Figure) -> Result<()> {
        self.save(&format!("{name}.svg"), figure.to_svg().as_bytes())?;
        self.save(&format!("{name}.png"), &figure.to_png()?)
    }

    /// Saves `name.csv`. A row is an array, a vector or a tuple, with one field for each column.
    pub(crate) fn table(
        &self,
        name: &str,
        columns: &[&str],
        rows: impl IntoIterator<Item = impl Serialize>,
    ) -> Result<()> {
        let mut table = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
        table.write_record(columns)?;
        for row in rows {
            table.serialize(row).with_context(|| format!("a row doesn't fit the table {name}"))?;
        }
        self.save(&format!("{name}.csv"), &table.into_inner()?)
    }

    fn save(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.0.join(name);
        let write = || -> io::Result<()> {
            let mut file = AtomicWriteFile::open(&path)?;
            file.write_all(bytes)?;
            file.commit()
        };
        write().with_context(|| format!("can't write {}", path.display()))?;
        println!("{}", path.display());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use figures::Panel;

    use super::*;

    #[test]
    fn a_bad_table_leaves_the_last_good_one() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let output = Output::create(folder.path().into())?;
        output.table("radii", &["method", "radius"], [("a, b", 0.1), ("c", f64::INFINITY)])?;
        assert!(output.table("radii", &["method", "radius"], [[1.0]]).is_err());
        let saved = fs::read_to_string(folder.path().join("radii.csv"))?;
        assert_eq!(saved, "method,radius\n\"a, b\",0.1\nc,inf\n");
        Ok(())
    }

    #[test]
    fn a_figure_is_saved_in_both_forms() -> Result<()> {
        let folder = tempfile::tempdir()?;
        Output::create(folder.path().join("new"))?.figure("a", &Figure::new(Panel::default()))?;
        assert!(fs::read(folder.path().join("new/a.svg"))?.starts_with(b"<svg"));
        assert!(fs::read(folder.path().join("new/a.png"))?.starts_with(b"\x89PNG"));
        Ok(())
    }
}
