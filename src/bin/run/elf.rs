//! The dynamic symbols of a 64-bit shared library, read without loading it.

use bytemuck::{Pod, Zeroable};
use std::fs::File;
use std::io::{Error, Result};
use std::os::unix::fs::FileExt;
use std::path::Path;

const MAGIC_64_BITS: &[u8] = b"\x7fELF\x02";
const RELOCATIONS: u32 = 4;
const DYNAMIC_SYMBOLS: u32 = 11;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct FileHeader {
    identity: [u8; 16],
    before_sections: [u64; 3],
    sections_offset: u64,
    before_count: [u16; 6],
    section_count: u16,
    names_section: u16,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Section {
    name: u32,
    kind: u32,
    flags_and_address: [u64; 2],
    offset: u64,
    bytes: u64,
    link: u32,
    rest: [u32; 5],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Symbol {
    name: u32,
    kind: u16,
    /// 0 for a symbol that another library must define.
    section: u16,
    value_and_size: [u64; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Relocation {
    address: u64,
    /// The symbol's index is the upper half.
    symbol_and_kind: u64,
    addend: u64,
}

pub struct SharedObject {
    names: Vec<u8>,
    symbols: Vec<Symbol>,
    relocations: Vec<Relocation>,
}

fn malformed() -> Error {
    Error::other("not a 64-bit shared library")
}

fn read_table<T: Pod>(file: &File, offset: u64, bytes: u64) -> Result<Vec<T>> {
    if offset.saturating_add(bytes) > file.metadata()?.len() {
        return Err(malformed());
    }
    let mut table = vec![T::zeroed(); bytes as usize / size_of::<T>()];
    file.read_exact_at(bytemuck::cast_slice_mut(&mut table), offset)?;
    Ok(table)
}

impl SharedObject {
    pub fn read(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let header: FileHeader = read_table(&file, 0, size_of::<FileHeader>() as u64)?[0];
        if !header.identity.starts_with(MAGIC_64_BITS) {
            return Err(malformed());
        }
        let table_bytes = u64::from(header.section_count) * size_of::<Section>() as u64;
        let sections: Vec<Section> = read_table(&file, header.sections_offset, table_bytes)?;
        let symbols = sections.iter().find(|section| section.kind == DYNAMIC_SYMBOLS).ok_or_else(malformed)?;
        let names = sections.get(symbols.link as usize).ok_or_else(malformed)?;
        let mut relocations = Vec::new();
        for section in sections.iter().filter(|section| section.kind == RELOCATIONS) {
            relocations.extend(read_table::<Relocation>(&file, section.offset, section.bytes)?);
        }
        Ok(Self {
            names: read_table(&file, names.offset, names.bytes)?,
            symbols: read_table(&file, symbols.offset, symbols.bytes)?,
            relocations,
        })
    }

    fn index_of(&self, name: &str) -> Option<usize> {
        let terminated = [name.as_bytes(), b"\0"].concat();
        let has_name =
            |symbol: &Symbol| self.names.get(symbol.name as usize..).is_some_and(|text| text.starts_with(&terminated));
        self.symbols.iter().position(has_name)
    }

    pub fn defines(&self, name: &str) -> bool {
        self.index_of(name).is_some_and(|index| self.symbols[index].section != 0)
    }

    /// Whether the library's own uses of `name` go through the loader, and so to a library in front of it.
    pub fn looks_up(&self, name: &str) -> bool {
        let Some(index) = self.index_of(name) else { return false };
        self.relocations.iter().any(|relocation| relocation.symbol_and_kind >> 32 == index as u64)
    }
}
