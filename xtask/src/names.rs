//! The names that the modules of a source file define, import and mention.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{File, Item, ItemMod, ItemUse, Meta, UseTree, Visibility};

/// The parts of a path such as `crate::grid::Axis`.
pub(crate) type Path = Vec<String>;

/// What one module says.
#[derive(Default)]
pub(crate) struct Names {
    /// Its own items.
    pub(crate) defined: BTreeSet<String>,
    /// The path behind each name that a `use` brings in.
    pub(crate) imported: BTreeMap<String, Path>,
    /// The paths before `::*`.
    pub(crate) globs: Vec<Path>,
    /// The paths in its code and in its private `use`s.
    pub(crate) mentioned: BTreeSet<Path>,
}

impl Names {
    /// The file's own `module`, and those written inside it, but for tests.
    pub(crate) fn of_file(file: &File, module: Path) -> BTreeMap<Path, Self> {
        let mut reader = Reader { module, found: BTreeMap::new() };
        reader.read(&file.items);
        reader.found
    }
}

struct Reader {
    module: Path,
    found: BTreeMap<Path, Names>,
}

impl Reader {
    fn names(&mut self) -> &mut Names {
        self.found.entry(self.module.clone()).or_default()
    }

    fn read(&mut self, items: &[Item]) {
        self.names().defined.extend(items.iter().filter_map(defined_name));
        items.iter().for_each(|item| self.visit_item(item));
    }

    fn read_use(&mut self, mut path: Path, tree: &UseTree, is_reexport: bool) {
        let (last, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.read_use(path, &step.tree, is_reexport);
            }
            UseTree::Group(group) => {
                let read = |tree| self.read_use(path.clone(), tree, is_reexport);
                return group.items.iter().for_each(read);
            }
            UseTree::Glob(_) => return self.names().globs.push(path),
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        path.extend((last != "self").then(|| last.to_string()));
        let names = self.names();
        names.imported.extend(alias.or(path.last().cloned()).map(|name| (name, path.clone())));
        names.mentioned.extend((!is_reexport).then_some(path));
    }
}

fn defined_name(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Macro(item) => item.ident.as_ref()?,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        Item::Union(item) => &item.ident,
        _ => return None,
    };
    Some(name.to_string())
}

impl Visit<'_> for Reader {
    fn visit_item_mod(&mut self, item: &ItemMod) {
        let is_test = item.attrs.iter().any(|attribute| {
            matches!(&attribute.meta, Meta::List(list)
                if list.path.is_ident("cfg") && list.tokens.to_string() == "test")
        });
        if let Some((_, items)) = item.content.as_ref().filter(|_| !is_test) {
            self.module.push(item.ident.to_string());
            self.read(items);
            self.module.pop();
        }
    }

    fn visit_item_use(&mut self, item: &ItemUse) {
        self.read_use(Path::new(), &item.tree, !matches!(item.vis, Visibility::Inherited));
    }

    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let parts = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        self.names().mentioned.insert(parts);
        visit::visit_path(self, path);
    }

    /// The arguments of macros and attributes have no syntax tree, so paths are picked from their tokens.
    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        let (mut paths, mut before) = (Vec::<Path>::new(), String::new());
        for token in tokens.clone() {
            match &token {
                TokenTree::Punct(mark) => {
                    before.push(mark.as_char());
                    continue;
                }
                TokenTree::Ident(name) => match (before.as_str(), paths.last_mut()) {
                    ("::", Some(path)) => path.push(name.to_string()),
                    // A field or a method.
                    (".", _) => {}
                    _ => paths.push(vec![name.to_string()]),
                },
                TokenTree::Group(group) => self.visit_token_stream(&group.stream()),
                TokenTree::Literal(_) => {}
            }
            before.clear();
        }
        self.names().mentioned.extend(paths);
    }
}
