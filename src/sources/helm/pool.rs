//! Revisions mostly repeat one another, so what two records spell alike is decoded once and held once.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use foldhash::HashMap;
use foldhash::quality::RandomState;

/// Finds a part by the text that it was made from, for as long as any record holds it.
pub struct Pool<T> {
    hashers: [RandomState; 2],
    parts: Mutex<HashMap<Digest, Weak<T>>>,
}

/// The digest of a text. Under random keys, 128 bits tell texts apart as surely as comparing them would.
type Digest = [u64; 2];

impl<T> Pool<T> {
    pub fn new() -> Self {
        Pool {
            hashers: Default::default(),
            parts: Mutex::default(),
        }
    }

    /// Returns what `make` makes of the text, unless the pool has that already. A failure is not remembered.
    pub fn share<E>(&self, text: &str, make: impl FnOnce() -> Result<T, E>) -> Result<Arc<T>, E> {
        let digest = self.hashers.each_ref().map(|hasher| hasher.hash_one(text));
        let known = |parts: &HashMap<Digest, Weak<T>>| parts.get(&digest).and_then(Weak::upgrade);
        if let Some(part) = known(&self.parts()) {
            return Ok(part);
        }
        let new = Arc::new(make()?);
        let mut parts = self.parts();
        if parts.len() == parts.capacity() {
            parts.retain(|_, part| part.strong_count() > 0);
            let kept = parts.len();
            parts.reserve(kept / 2);
        }
        // Another thread may have been quicker.
        let part = known(&parts).unwrap_or(new);
        parts.insert(digest, Arc::downgrade(&part));
        Ok(part)
    }

    fn parts(&self) -> MutexGuard<'_, HashMap<Digest, Weak<T>>> {
        self.parts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn part_is_shared_while_it_is_held_and_forgotten_afterwards() {
        let pool = Pool::new();
        let share = |text: &str, number: usize| pool.share(text, || Ok::<_, ()>(number)).unwrap();
        let held = share("a", 1);
        assert_eq!(
            [("a", 2), ("b", 3), ("b", 4)].map(|(text, number)| *share(text, number)),
            [1, 3, 4]
        );
        (0..10_000).for_each(|number| drop(share(&number.to_string(), number)));
        assert!(pool.parts().len() < 100 && Arc::ptr_eq(&held, &share("a", 5)));
    }
}
