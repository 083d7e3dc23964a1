//! Finds which files of a crate use which, by following each path to the file that defines its name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{Item, UseTree, Visibility};

/// A file's path below the crate's root, such as `["ir", "flow"]`.
pub type Module = Vec<String>;
pub type Imports = BTreeMap<Module, BTreeSet<Module>>;

/// Paths that lead further than this go round in a circle of glob imports.
const DEEPEST: usize = 8;

/// What one file says, without its tests.
#[derive(Default)]
struct File {
    children: Vec<String>,
    defined: BTreeSet<String>,
    /// Each name that a `use` brings in, with its path.
    aliases: BTreeMap<String, Vec<String>>,
    globs: Vec<Vec<String>>,
    /// The paths in its code and in its private imports. A re-export is no use.
    used: Vec<Vec<String>>,
}

enum Target {
    Module(Module),
    DefinedIn(Module),
}

struct Crate(BTreeMap<Module, File>);

pub fn read(root: &Path) -> Imports {
    let (mut files, mut pending) = (BTreeMap::new(), vec![Module::new()]);
    while let Some(module) = pending.pop() {
        let stem = root.join(module.join("/"));
        let paths = [stem.join("lib.rs"), stem.join("mod.rs"), stem.with_extension("rs")];
        let text = paths.iter().find_map(|path| std::fs::read_to_string(path).ok()).unwrap();
        let mut file = File::default();
        file.visit_file(&syn::parse_file(&text).unwrap());
        pending.extend(
            file.children.iter().map(|child| [&module[..], std::slice::from_ref(child)].concat()),
        );
        files.insert(module, file);
    }
    let all = Crate(files);
    let imports_of = |(module, file): (&Module, &File)| {
        let homes = file.used.iter().filter_map(|path| match all.resolve(module, path, 0)? {
            Target::DefinedIn(home) => Some(home).filter(|home| home != module),
            Target::Module(_) => None,
        });
        (module.clone(), homes.collect())
    };
    all.0.iter().map(imports_of).collect()
}

impl Crate {
    /// The result is `None` for a path that leads out of the crate.
    fn resolve(&self, from: &Module, path: &[String], depth: usize) -> Option<Target> {
        path.iter().try_fold(Target::Module(from.clone()), |target, name| match target {
            Target::Module(module) => self.look_up(module, name, depth),
            defined => Some(defined),
        })
    }

    fn look_up(&self, mut module: Module, name: &str, depth: usize) -> Option<Target> {
        let file = self.0.get(&module).filter(|_| depth < DEEPEST)?;
        match name {
            "crate" => module.clear(),
            "super" => drop(module.pop()),
            "self" => {}
            _ if file.children.iter().any(|child| child == name) => module.push(name.to_owned()),
            _ if file.defined.contains(name) => return Some(Target::DefinedIn(module)),
            _ if file.aliases.contains_key(name) => {
                return self.resolve(&module, &file.aliases[name], depth + 1);
            }
            _ => {
                let in_glob = |glob: &Vec<String>| match self.resolve(&module, glob, depth + 1)? {
                    Target::Module(inner) => self.look_up(inner, name, depth + 1),
                    Target::DefinedIn(_) => None,
                };
                return file
                    .globs
                    .iter()
                    .filter(|glob| file.starts_in_crate(glob))
                    .find_map(in_glob);
            }
        }
        Some(Target::Module(module))
    }
}

impl File {
    fn starts_in_crate(&self, path: &[String]) -> bool {
        matches!(path[0].as_str(), "crate" | "super" | "self") || self.children.contains(&path[0])
    }

    fn add_use(&mut self, tree: &UseTree, prefix: &[String], is_private: bool) {
        let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        let (name, path) = match tree {
            UseTree::Path(inner) => {
                return self.add_use(&inner.tree, &with(&inner.ident), is_private);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|inner| self.add_use(inner, prefix, is_private));
            }
            UseTree::Glob(_) => return self.globs.push(prefix.to_vec()),
            UseTree::Name(name) if name.ident == "self" => {
                (prefix[prefix.len() - 1].clone(), prefix.to_vec())
            }
            UseTree::Name(name) => (name.ident.to_string(), with(&name.ident)),
            UseTree::Rename(rename) => (rename.rename.to_string(), with(&rename.ident)),
        };
        self.used.extend(is_private.then(|| path.clone()));
        self.aliases.insert(name, path);
    }
}

fn is_for_tests(attributes: &[syn::Attribute]) -> bool {
    let condition = |attribute: &syn::Attribute| attribute.parse_args::<syn::Ident>().ok();
    attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("cfg"))
        .filter_map(condition)
        .any(|word| word == "test")
}

impl Visit<'_> for File {
    fn visit_item(&mut self, item: &Item) {
        let name = match item {
            Item::Mod(module) if is_for_tests(&module.attrs) => return,
            Item::Mod(module) if module.content.is_none() => {
                return self.children.push(module.ident.to_string());
            }
            Item::Use(import) => {
                return self.add_use(
                    &import.tree,
                    &[],
                    matches!(import.vis, Visibility::Inherited),
                );
            }
            Item::Const(it) => Some(&it.ident),
            Item::Enum(it) => Some(&it.ident),
            Item::Fn(it) => Some(&it.sig.ident),
            Item::Static(it) => Some(&it.ident),
            Item::Struct(it) => Some(&it.ident),
            Item::Trait(it) => Some(&it.ident),
            Item::Type(it) => Some(&it.ident),
            Item::Macro(it) => {
                // A macro that makes an enum, as `words!` does, names it at its top level.
                let words = it.mac.tokens.clone().into_iter().map(|token| token.to_string());
                self.defined.extend(words.filter(|word| word.starts_with(char::is_uppercase)));
                it.ident.as_ref()
            }
            _ => None,
        };
        self.defined.extend(name.map(ToString::to_string));
        visit::visit_item(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.used.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }
}
