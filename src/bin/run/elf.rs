//! The dynamic symbols of a 64-bit shared library, read without loading it.

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol, ReadCache, RelocationTarget};
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Error, Result};
use std::path::Path;

pub struct SharedObject {
    defined: BTreeSet<String>,
    relocated: BTreeSet<String>,
}

impl SharedObject {
    pub fn read(path: &Path) -> Result<Self> {
        // A THC holds hundreds of megabytes of kernels, which this leaves unread.
        let contents = ReadCache::new(File::open(path)?);
        let file = ElfFile64::<Endianness, _>::parse(&contents);
        let file = file.map_err(|_| Error::other("not a 64-bit shared library"))?;
        let targets: BTreeSet<_> = (file.dynamic_relocations().into_iter().flatten())
            .filter_map(|(_, relocation)| match relocation.target() {
                RelocationTarget::Symbol(index) => Some(index.0),
                _ => None,
            })
            .collect();
        let mut library = Self { defined: BTreeSet::new(), relocated: BTreeSet::new() };
        for symbol in file.dynamic_symbols() {
            let Ok(name) = symbol.name() else { continue };
            if !symbol.is_undefined() {
                library.defined.insert(name.into());
            }
            if targets.contains(&symbol.index().0) {
                library.relocated.insert(name.into());
            }
        }
        Ok(library)
    }

    pub fn defines(&self, name: &str) -> bool {
        self.defined.contains(name)
    }

    /// Whether the library's own uses of `name` go through the loader, and so to a library in front of it.
    pub fn looks_up(&self, name: &str) -> bool {
        self.relocated.contains(name)
    }
}
