//! GPU buffers. None is ever freed, so a kept plan stays valid; sizes are powers of two, so there are few.

use std::sync::Arc;

use super::Driver;
use crate::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Constant,
    /// The host writes it at once, but the tape reads it later, so it is not reused before the tape has run.
    Input,
    /// Only the tape touches it, in order, so it can be reused as soon as its matrix is dropped.
    Scratch,
}

/// A buffer is taken for as long as one of these holds it.
pub struct Slot<D: Driver> {
    pub id: usize,
    pub buffer: Arc<D::Buffer>,
}

struct Entry<D: Driver> {
    buffer: Arc<D::Buffer>,
    purpose: Purpose,
    bytes: usize,
    awaited: bool,
}

pub struct Memory<D: Driver>(Vec<Entry<D>>);

impl<D: Driver> Default for Memory<D> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<D: Driver> Memory<D> {
    pub fn acquire(&mut self, driver: &D, purpose: Purpose, bytes: usize) -> Result<Slot<D>> {
        let bytes = if purpose == Purpose::Constant { bytes } else { bytes.next_power_of_two() };
        let fits = |entry: &Entry<D>| (entry.purpose, entry.bytes) == (purpose, bytes);
        let is_free = |entry: &Entry<D>| !entry.awaited && Arc::strong_count(&entry.buffer) == 1;
        let id = self.0.iter().position(|entry| fits(entry) && is_free(entry)).unwrap_or(self.0.len());
        if id == self.0.len() {
            self.0.push(Entry { buffer: Arc::new(driver.allocate(bytes)?), purpose, bytes, awaited: false });
        }
        self.0[id].awaited = purpose == Purpose::Input;
        Ok(Slot { id, buffer: self.0[id].buffer.clone() })
    }

    pub fn release_inputs(&mut self) {
        self.0.iter_mut().for_each(|entry| entry.awaited = false);
    }

    /// By their numbers.
    pub fn buffers(&self) -> Vec<&D::Buffer> {
        self.0.iter().map(|entry| &*entry.buffer).collect()
    }
}
