//! A state's cuBLAS or cuSPARSE handles: numbered from 1 on each device, and made on first use.

use crate::driver::math_library::{MathHandle, MathLibrary};
use crate::error::{Error, Result};
use crate::runtime;
use crate::runtime::context::Context;
use crate::sync::{Lock, thread_number};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

const FIRST_INDEX: i32 = 1;

/// With the ids of their contexts. Destroying a handle breaks every graph capture on its device, so in a program that
/// captures, handles pass from state to state instead.
static SPARES: Mutex<Vec<(MathLibrary, u64, Arc<MathHandle>)>> = Mutex::new(Vec::new());

struct HandleTable {
    count: i32,
    /// By the context's id and the index. So a handle from before a reset is never found.
    made: BTreeMap<(u64, i32), Arc<MathHandle>>,
    /// By thread, where it is not the first.
    current_indices: BTreeMap<u64, i32>,
}

pub struct Handles {
    library: MathLibrary,
    table: Mutex<HandleTable>,
}

impl HandleTable {
    fn check(&self, index: i32) -> Result<()> {
        if (FIRST_INDEX..=self.count).contains(&index) {
            return Ok(());
        }
        Err(Error::invalid(format!("{index} is not a valid handle, valid range is: ({FIRST_INDEX}, {})", self.count)))
    }

    fn current_index(&self) -> i32 {
        self.current_indices.get(&thread_number()).copied().unwrap_or(FIRST_INDEX)
    }

    fn find_or_make(&mut self, library: MathLibrary, context: &'static Context, index: i32) -> Result<Arc<MathHandle>> {
        let key = (context.life.id, index);
        if let Some(handle) = self.made.get(&key) {
            return Ok(handle.clone());
        }
        let entered = context.life.enter_beside_captures()?;
        let suits = |spare: &mut (MathLibrary, u64, _)| (spare.0, spare.1) == (library, context.life.id);
        let spare = SPARES.hold().extract_if(.., suits).next();
        let handle = match spare {
            Some((_, _, handle)) => handle.reset_settings(library, &entered).map(|()| handle)?,
            None => Arc::new(MathHandle::new(library, &entered)?),
        };
        self.made.insert(key, handle.clone());
        Ok(handle)
    }
}

impl Handles {
    pub fn new(library: MathLibrary) -> Self {
        let table = HandleTable { count: 1, made: BTreeMap::new(), current_indices: BTreeMap::new() };
        Self { library, table: Mutex::new(table) }
    }

    pub fn count(&self) -> i32 {
        self.table.hold().count
    }

    /// Never lowers the count.
    pub fn reserve(&self, count: i32) {
        let mut table = self.table.hold();
        table.count = table.count.max(count);
    }

    pub fn current_index(&self) -> i32 {
        self.table.hold().current_index()
    }

    /// For this thread, on every device.
    pub fn set_current_index(&self, index: i32) -> Result<()> {
        let mut table = self.table.hold();
        table.check(index)?;
        if index == FIRST_INDEX {
            table.current_indices.remove(&thread_number());
        } else {
            table.current_indices.insert(thread_number(), index);
        }
        Ok(())
    }

    pub fn get(&self, context: &'static Context, index: i32) -> Result<Arc<MathHandle>> {
        let mut table = self.table.hold();
        table.check(index)?;
        table.find_or_make(self.library, context, index)
    }

    pub fn current(&self, context: &'static Context) -> Result<Arc<MathHandle>> {
        let mut table = self.table.hold();
        let index = table.current_index();
        table.find_or_make(self.library, context, index)
    }
}

impl Drop for Handles {
    fn drop(&mut self) {
        let made = std::mem::take(&mut self.table.hold().made);
        if !made.is_empty() && runtime::has_seen_captures() {
            SPARES.hold().extend(made.into_iter().map(|((context_id, _), handle)| (self.library, context_id, handle)));
        }
    }
}
