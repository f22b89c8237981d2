//! `cargo xtask tidy`: the rules of the workspace that the compiler doesn't check.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde::Deserialize;

use crate::circles;

const MAX_LINES: usize = 500;

/// What may stand at the top level, besides names that start with a dot.
const TOP_LEVEL: [&str; 8] =
    ["CHANGELOG.md", "Cargo.lock", "Cargo.toml", "LICENSE", "README.md", "crates", "docs", "xtask"];

/// What a crate may depend on, besides `numerics`.
enum Uses {
    Only(&'static [&'static str]),
    /// Every crate listed before it, but for these.
    EarlierExcept(&'static [&'static str]),
}

/// Every crate, named without the prefix `rhogap-`.
const CRATES: [(&str, Uses); 18] = [
    ("numerics", Uses::Only(&[])),
    ("kernels", Uses::Only(&[])),
    ("gp-core", Uses::Only(&["kernels"])),
    ("uniform-bounds", Uses::Only(&["kernels", "gp-core"])),
    ("regression", Uses::Only(&["kernels", "gp-core", "uniform-bounds"])),
    ("fill-distance", Uses::Only(&[])),
    ("rigid-body", Uses::Only(&[])),
    ("identify", Uses::Only(&["kernels", "gp-core", "rigid-body"])),
    (
        "flc-controller",
        Uses::Only(&[
            "kernels",
            "gp-core",
            "uniform-bounds",
            "fill-distance",
            "identify",
            "formulas",
            "rigid-body",
        ]),
    ),
    ("ldm", Uses::Only(&["fill-distance"])),
    ("formulas", Uses::Only(&[])),
    ("logs", Uses::Only(&["formulas"])),
    ("figures", Uses::Only(&[])),
    ("plants", Uses::Only(&["rigid-body"])),
    ("rhogap", Uses::EarlierExcept(&[])),
    ("python", Uses::EarlierExcept(&[])),
    ("experiments", Uses::EarlierExcept(&["python"])),
    ("xtask", Uses::Only(&[])),
];

/// Libraries for commands. Whoever uses one of our libraries must not have to build them.
const FRONT_END: [&str; 4] = ["anyhow", "askama", "clap", "indicatif"];
const COMMANDS: [&str; 2] = ["experiments", "xtask"];

/// The part of `cargo metadata` that the rules need.
#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    dependencies: Vec<Dependency>,
}

#[derive(Default, Deserialize)]
struct Dependency {
    name: String,
    kind: Option<String>,
    optional: bool,
    path: Option<String>,
}

pub(crate) fn run(root: &Path) -> Result<ExitCode> {
    let json =
        output(crate::cargo::command(root, "metadata").args(["--no-deps", "--format-version=1"]))?;
    let metadata: Metadata = serde_json::from_str(&json)?;
    let mut faults: Vec<String> = metadata.packages.iter().flat_map(dependency_faults).collect();

    let list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    let files = output(Command::new("git").current_dir(root).args(list))?;
    let files: Vec<&str> =
        files.split_terminator('\0').filter(|file| root.join(file).is_file()).collect();
    for file in &files {
        faults.extend(file_faults(root, file).with_context(|| format!("can't read {file}"))?);
    }
    faults.dedup();
    faults.extend(circle_faults(root, &files)?);

    if faults.is_empty() {
        println!("tidy: no faults");
        return Ok(ExitCode::SUCCESS);
    }
    faults.iter().for_each(|fault| eprintln!("tidy: {fault}"));
    Ok(ExitCode::FAILURE)
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("can't run {command:?}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed: {complaint}");
    Ok(String::from_utf8(output.stdout)?)
}

fn short_name(package: &str) -> &str {
    package.strip_prefix("rhogap-").unwrap_or(package)
}

fn dependency_faults(package: &Package) -> Vec<String> {
    let name = short_name(&package.name);
    let Some(row) = CRATES.iter().position(|(known, _)| *known == name) else {
        return vec![format!("{name} has no row in CRATES, in xtask/src/tidy.rs")];
    };
    let may_use = |other: &str| match CRATES[row].1 {
        Uses::Only(allowed) => other == "numerics" || allowed.contains(&other),
        Uses::EarlierExcept(barred) => {
            CRATES[..row].iter().any(|(earlier, _)| *earlier == other) && !barred.contains(&other)
        }
    };
    let fault = |dependency: &Dependency| {
        let other = short_name(&dependency.name);
        // `rhogap` keeps its command behind a feature, and `flc-controller` a task's flags.
        let has_feature = name == "rhogap" || (name, other) == ("flc-controller", "clap");
        let in_command = COMMANDS.contains(&name) || (has_feature && dependency.optional);
        if dependency.path.is_some() && !may_use(other) {
            Some(format!("{name} may not depend on {other}"))
        } else if FRONT_END.contains(&other) && !in_command {
            Some(format!("the library {name} may not depend on {other}, which is for commands"))
        } else {
            None
        }
    };
    let shipped = package.dependencies.iter().filter(|d| d.kind.as_deref() != Some("dev"));
    shipped.filter_map(fault).collect()
}

/// `file` is relative to `root`, with `/` between its parts.
fn file_faults(root: &Path, file: &str) -> Result<Vec<String>> {
    let mut faults = Vec::new();
    let top = file.split_once('/').map_or(file, |(top, _)| top);
    if !top.starts_with('.') && !TOP_LEVEL.contains(&top) {
        faults.push(format!("{top} doesn't belong at the top level"));
    }
    let path = root.join(file);
    if file.ends_with(".rs") {
        let lines = fs::read_to_string(&path)?.lines().count();
        if lines > MAX_LINES {
            faults.push(format!("{file} has {lines} lines; split it to at most {MAX_LINES}"));
        }
    } else if file.ends_with(".md") {
        for (line, target) in relative_links(&fs::read_to_string(&path)?) {
            if !path.with_file_name(&target).exists() {
                faults.push(format!("{file}:{line} links to {target}, which doesn't exist"));
            }
        }
    }
    Ok(faults)
}

/// Files below one `src` folder may not import each other in a circle.
fn circle_faults(root: &Path, files: &[&str]) -> Result<Vec<String>> {
    let mut crates = BTreeMap::<&str, BTreeMap<String, String>>::new();
    for file in files.iter().filter(|file| file.ends_with(".rs")) {
        if let Some((folder, source)) = file.split_once("/src/") {
            let text = fs::read_to_string(root.join(file))?;
            crates.entry(folder).or_default().insert(source.into(), text);
        }
    }
    let mut faults = Vec::new();
    for (folder, sources) in &crates {
        for circle in circles::find(sources).with_context(|| format!("in {folder}/src"))? {
            let circle = circle.join(" → ");
            faults.push(format!("files in {folder}/src import each other in a circle: {circle}"));
        }
    }
    Ok(faults)
}

/// The line and the file of each link or image that points into the repository.
fn relative_links(markdown: &str) -> Vec<(usize, String)> {
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter();
    let links = events.filter_map(|(event, span)| {
        let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else {
            return None;
        };
        let target = dest_url.split('#').next()?.replace("%20", " ");
        let line = 1 + markdown[..span.start].matches('\n').count();
        (!target.is_empty() && !target.contains([':', '@'])).then_some((line, target))
    });
    links.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_allowed(package: &str, dependency: Dependency) -> bool {
        let package = Package { name: package.into(), dependencies: vec![dependency] };
        dependency_faults(&package).is_empty()
    }

    fn on(name: &str) -> Dependency {
        let path = name.starts_with("rhogap").then(String::new);
        Dependency { name: name.into(), path, ..Dependency::default() }
    }

    #[test]
    fn only_the_listed_edges_are_allowed() {
        for (package, dependency, allowed) in [
            ("rhogap-ldm", "rhogap-fill-distance", true),
            ("rhogap-ldm", "rhogap-numerics", true),
            ("rhogap-ldm", "rhogap-gp-core", false),
            ("rhogap-python", "rhogap", true),
            ("rhogap", "rhogap-python", false),
            ("experiments", "rhogap-python", false),
            ("rhogap-unlisted", "serde", false),
            ("rhogap-logs", "clap", false),
            ("rhogap", "clap", false),
            ("rhogap-flc-controller", "clap", false),
            ("experiments", "clap", true),
        ] {
            assert_eq!(is_allowed(package, on(dependency)), allowed, "{package} on {dependency}");
        }
        assert!(is_allowed("rhogap-ldm", Dependency { kind: Some("dev".into()), ..on("rhogap") }));
        assert!(is_allowed("rhogap", Dependency { optional: true, ..on("clap") }));
    }

    #[test]
    fn stray_files_long_files_and_broken_links_are_faults() -> Result<()> {
        let root = tempfile::tempdir()?;
        fs::create_dir(root.path().join("docs"))?;
        let faults = |file: &str, text: &str| {
            fs::write(root.path().join(file), text)?;
            file_faults(root.path(), file)
        };
        assert_eq!(faults("notes.txt", "")?.len(), 1);
        assert_eq!(faults(".gitignore", "")?.len(), 0);
        assert_eq!(faults("docs/a.rs", &"\n".repeat(500))?.len(), 0);
        assert_eq!(faults("docs/a.rs", &"\n".repeat(501))?.len(), 1);
        let page = "[a](a.rs#top) [b](#top) [c](https://example.org) `[d](e)`\n![f](../f.png)";
        assert_eq!(
            faults("docs/a.md", page)?,
            ["docs/a.md:2 links to ../f.png, which doesn't exist"]
        );
        Ok(())
    }
}
