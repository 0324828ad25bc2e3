//! Which module of the crate names which, with re-exports followed to where the item is defined.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// A path without `crate`, such as `memory::heap`.
type ItemPath = Vec<String>;

/// The source of each module.
pub struct Sources(pub BTreeMap<ItemPath, String>);

pub fn split(path: &str) -> ItemPath {
    path.split("::").filter(|word| !word.is_empty()).map(String::from).collect()
}

fn is_word_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Reads one path from the start of `text`, which may end in groups, and adds each path that it stands for.
fn read_tree<'a>(mut text: &'a str, mut path: ItemPath, paths: &mut Vec<ItemPath>) -> &'a str {
    loop {
        if text.starts_with('{') {
            while let Some(rest) = text.strip_prefix(['{', ',']) {
                text = read_tree(rest.trim_start(), path.clone(), paths);
                text = text.trim_start_matches(|letter| letter != ',' && letter != '}');
            }
            return &text[1..];
        }
        let rest = text.trim_start_matches(is_word_letter);
        let word = &text[..text.len() - rest.len()];
        if !word.is_empty() && (word != "self" || path.is_empty()) {
            path.push(word.into());
        }
        match rest.strip_prefix("::") {
            Some(rest) => text = rest,
            None => {
                if !word.is_empty() || rest.starts_with('*') {
                    paths.push(path);
                }
                return rest;
            }
        }
    }
}

/// Every path of two words or more, outside comments.
fn written_paths(source: &str) -> Vec<ItemPath> {
    let code: String = source.lines().map(|line| line.split("//").next().unwrap().to_owned() + "\n").collect();
    let (mut text, mut paths) = (code.as_str(), Vec::new());
    while let Some(colons) = text.find("::") {
        let start = text[..colons].trim_end_matches(is_word_letter).len();
        text = read_tree(&text[start..], Vec::new(), &mut paths);
    }
    paths
}

impl Sources {
    pub fn read(folder: &Path) -> Self {
        let mut sources = Self(BTreeMap::new());
        sources.add_folder(folder, &[]);
        sources
    }

    fn add_folder(&mut self, folder: &Path, module: &[String]) {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.file_stem().unwrap().to_str().unwrap();
            let own = if matches!(name, "mod" | "lib") { module.to_vec() } else { [module, &[name.into()]].concat() };
            if path.is_dir() && name != "bin" {
                self.add_folder(&path, &own);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                self.0.insert(own, std::fs::read_to_string(path).unwrap());
            }
        }
    }

    /// The module that defines what `path` means in `module`. `None` for other crates' items, and for paths that
    /// start with an imported name, whose import has been counted.
    fn definer(&self, module: &[String], path: &[String]) -> Option<ItemPath> {
        let mut at = module.to_vec();
        for (index, word) in path.iter().enumerate() {
            let child = [&at[..], std::slice::from_ref(word)].concat();
            match word.as_str() {
                "crate" => at.clear(),
                "super" => at.truncate(at.len().saturating_sub(1)),
                _ if self.0.contains_key(&child) => at = child,
                _ if index == 0 => return None,
                _ => {
                    let is_import =
                        |text: &&str| text.lines().any(|line| line.starts_with("use ") || line.starts_with("pub use "));
                    let imports = self.0[&at].split(';').filter(is_import);
                    let import = imports.flat_map(written_paths).find(|import| import.last() == Some(word));
                    return import.and_then(|import| self.definer(&at, &import)).or(Some(at));
                }
            }
        }
        Some(at)
    }

    /// The other modules whose items a module names. Its unit tests do not count.
    pub fn named_by(&self, module: &[String]) -> BTreeSet<ItemPath> {
        let source = self.0[module].split("\nmod tests {").next().unwrap();
        let mut named: BTreeSet<_> =
            written_paths(source).iter().filter_map(|path| self.definer(module, path)).collect();
        named.remove(module);
        named
    }
}
