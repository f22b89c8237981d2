//! The generated parts of docs/performance.md.

use std::fs;

use anyhow::{Context, Result};
use figures::Figure;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use crate::repository::in_repository;

/// What a suite puts on the page.
pub struct Section {
    pub markdown: String,
    /// Each goes to docs/images/performance-NAME.svg.
    pub plots: Vec<(&'static str, Figure)>,
}

impl From<String> for Section {
    fn from(markdown: String) -> Self {
        Self { markdown, plots: Vec::new() }
    }
}

/// Replaces the text between `<!-- bench:NAME -->` and the next `<!-- /bench -->`.
pub fn write(name: &str, section: &Section) -> Result<()> {
    let path = in_repository("docs/performance.md");
    let (page, open) = (fs::read_to_string(&path)?, format!("<!-- bench:{name} -->"));
    let missing = || format!("docs/performance.md has no {open} with a closing marker");
    let (before, rest) = page.split_once(&open).with_context(missing)?;
    let after = &rest[rest.find("<!-- /bench -->").with_context(missing)?..];
    fs::write(path, format!("{before}{open}\n\n{}\n\n{after}", section.markdown))?;
    for (name, figure) in &section.plots {
        fs::write(in_repository(&format!("docs/images/performance-{name}.svg")), figure.to_svg())?;
    }
    Ok(())
}

pub fn hardware(blas: &str) -> Result<String> {
    let wanted = RefreshKind::nothing()
        .with_cpu(CpuRefreshKind::nothing())
        .with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(wanted)?;
    Ok(format!(
        "Measured on {} ({}-bit vectors) with {} threads and {:.0} GiB, under {}. NumPy used {blas}.",
        system.cpus().first().map_or("an unknown processor", |cpu| cpu.brand()),
        crate::peers::vector_bits(),
        rayon::current_num_threads(),
        system.total_memory() as f64 / f64::from(1 << 30),
        System::long_os_version().unwrap_or_default(),
    ))
}

/// What a suite gives: `None` if it can't run here. Its part of the page then stays as it is.
pub type Outcome = Result<Option<Section>>;
