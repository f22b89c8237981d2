//! Finds source files of one crate that import each other in a circle.
//!
//! A file imports the file that defines a name, wherever the name is re-exported on the way. Declaring
//! a module, re-exporting a name, linking to it in the docs and using it in a unit test are no imports.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use anyhow::{Context, Result};

use crate::names::{Names, Path};

/// More re-exports in a row than any crate has. It ends a search among re-exports that form a circle.
const MOST_REEXPORTS: usize = 8;

/// Circles of files that together pass through every file that is in one. Each ends where it starts.
///
/// `sources` holds each file's path below `src`, with `/` between its parts, and its text.
pub(crate) fn find(sources: &BTreeMap<String, String>) -> Result<Vec<Vec<&str>>> {
    let mut modules = Modules::default();
    for (file, text) in sources {
        // Beside a library, these are crates of their own.
        if file.starts_with("bin/") || (file == "main.rs" && sources.contains_key("lib.rs")) {
            continue;
        }
        let parsed = syn::parse_file(text).with_context(|| format!("can't parse {file}"))?;
        let found = Names::of_file(&parsed, module_of(file));
        modules.0.extend(found.into_iter().map(|(module, names)| (module, (file.as_str(), names))));
    }
    let imports = modules.imports();
    let mut circles: Vec<Vec<&str>> = Vec::new();
    for &file in imports.keys() {
        if !circles.iter().any(|circle| circle.contains(&file)) {
            circles.extend(shortest_circle(&imports, file));
        }
    }
    Ok(circles)
}

fn module_of(file: &str) -> Path {
    let mut module: Path = file.trim_end_matches(".rs").split('/').map(String::from).collect();
    if matches!(file, "lib.rs" | "main.rs") || file.ends_with("/mod.rs") {
        module.pop();
    }
    module
}

/// Each module's file, and its names.
#[derive(Default)]
struct Modules<'a>(BTreeMap<Path, (&'a str, Names)>);

impl<'a> Modules<'a> {
    fn imports(&self) -> BTreeMap<&'a str, BTreeSet<&'a str>> {
        let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
        for (module, (file, names)) in &self.0 {
            let homes =
                names.mentioned.iter().filter_map(|path| self.home(module, path, MOST_REEXPORTS));
            imports.entry(*file).or_default().extend(homes.filter(|home| home != file));
        }
        imports
    }

    /// The file that defines what `path` means in `module`. Modules, local variables and the items of
    /// other crates have none.
    fn home(&self, module: &[String], path: &[String], budget: usize) -> Option<&'a str> {
        let ((file, names), (name, rest)) = (self.0.get(module)?, path.split_first()?);
        let child = [module, std::slice::from_ref(name)].concat();
        let via = |start: &[String], rest: &[String]| {
            self.home(module, &[start, rest].concat(), budget.checked_sub(1)?)
        };
        match name.as_str() {
            "crate" => self.home(&[], rest, budget),
            "self" => self.home(module, rest, budget),
            "super" => self.home(module.split_last()?.1, rest, budget),
            // A function may share its module's name, but nothing follows it in a path.
            _ if !rest.is_empty() && self.0.contains_key(&child) => self.home(&child, rest, budget),
            _ if names.defined.contains(name) => Some(file),
            _ if names.imported.contains_key(name) => via(&names.imported[name], rest),
            _ => names.globs.iter().find_map(|glob| via(glob, path)),
        }
    }
}

/// By a breadth-first search from `start`.
fn shortest_circle<'a>(
    imports: &BTreeMap<&'a str, BTreeSet<&'a str>>,
    start: &'a str,
) -> Option<Vec<&'a str>> {
    let (mut routes, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(route) = routes.pop_front() {
        for &next in imports.get(route.last()?).into_iter().flatten() {
            let longer = [&route[..], &[next]].concat();
            if next == start {
                return Some(longer);
            }
            if seen.insert(next) {
                routes.push_back(longer);
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIB: (&str, &str) = ("lib.rs", "mod a; mod b; pub use a::A; pub use b::{B as Renamed};");

    fn circles(files: &[(&str, &str)]) -> Vec<String> {
        let sources = files.iter().map(|&(file, text)| (file.into(), text.into())).collect();
        find(&sources).unwrap().iter().map(|circle| circle.join(" ")).collect()
    }

    /// `b.rs` imports `a.rs`, which also holds `code`.
    fn closes_a_circle(code: &str) -> bool {
        let a = format!("pub struct A; {code}");
        let found = circles(&[LIB, ("a.rs", &a), ("b.rs", "use crate::A; pub struct B(A);")]);
        assert!(found.is_empty() || found == ["a.rs b.rs a.rs"], "{found:?}");
        !found.is_empty()
    }

    #[test]
    fn every_way_to_name_an_item_is_an_import() {
        for code in [
            "use crate::b::B;",
            "use crate::{Renamed as _};",
            "use super::b::{self}; fn f(_: b::B) {}",
            "use crate::*; fn f(_: Renamed) {}",
            "fn f() { use crate::Renamed; }",
            "fn f() { crate::Renamed::new(); }",
            "fn f() { assert!(crate::b::B::new()); }",
            "#[error(\"{}\", crate::Renamed::LIMIT)] struct E;",
            "mod inner { use super::super::Renamed; }",
            "pub use crate::b::B; fn f(_: B) {}",
        ] {
            assert!(closes_a_circle(code), "{code}");
        }
    }

    #[test]
    fn docs_tests_reexports_and_other_crates_are_no_imports() {
        for code in [
            "/// See [`crate::Renamed`].\nfn f() {}",
            "#[cfg(test)] mod tests { use crate::Renamed; }",
            "pub use crate::b::B;",
            "use other::b::B; fn f(b: B) { b.go(); }",
            "pub(in crate::b) fn f() {}",
        ] {
            assert!(!closes_a_circle(code), "{code}");
        }
    }

    #[test]
    fn a_folder_is_in_a_circle_only_if_it_uses_the_child_that_uses_it() {
        let with = |folder: &str| {
            circles(&[
                ("lib.rs", "mod f; pub use f::Child;"),
                ("f/mod.rs", &format!("mod c; pub use c::Child; struct Parent; {folder}")),
                ("f/c.rs", "use super::Parent; pub struct Child;"),
            ])
        };
        assert!(with("fn f(c: u8) { c; }").is_empty());
        assert_eq!(with("fn f(_: Child) {}"), ["f/c.rs f/mod.rs f/c.rs"]);
    }

    #[test]
    fn a_long_circle_is_reported_once_and_circular_reexports_end() {
        let found = circles(&[
            ("lib.rs", "mod a; mod b; mod c; pub use a::*; pub use b::*; pub use c::c;"),
            ("a.rs", "pub use crate::*; pub fn a() { b::b(); unknown(); }"),
            ("b.rs", "pub use crate::*; pub fn b() { crate::c(); }"),
            ("c.rs", "pub fn c() { crate::a::a(); }"),
            ("main.rs", "this is not parsed"),
        ]);
        assert_eq!(found, ["a.rs b.rs c.rs a.rs"]);
    }
}
