//! Does a piece of work once for a part that several holders share.

use std::sync::Arc;

use foldhash::HashMap;

/// Remembers a result for each shared part, by its address. It holds each part, so that no other can come to have that
/// address.
pub struct Memo<T: ?Sized, U>(HashMap<usize, (Arc<T>, U)>);

impl<T: ?Sized, U> Memo<T, U> {
    pub fn get(&self, part: &Arc<T>) -> Option<&U> {
        self.0.get(&Arc::as_ptr(part).addr()).map(|(_, outcome)| outcome)
    }

    pub fn get_or(&mut self, part: &Arc<T>, work: impl FnOnce() -> U) -> &U {
        &self
            .0
            .entry(Arc::as_ptr(part).addr())
            .or_insert_with(|| (part.clone(), work()))
            .1
    }
}

impl<T: ?Sized, U> Default for Memo<T, U> {
    fn default() -> Self {
        Memo(HashMap::default())
    }
}
