//! The string that objects are made of. Most of a cluster's text occurs at least twice, declared and live.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use foldhash::HashSet;

/// A string that stays off the heap up to `INLINE` bytes, which covers most keys and names. A longer one is cloned by
/// reference.
pub type Str = smol_str::SmolStr;

const INLINE: usize = 23;

/// How many pools hold the shared text. Threads that decode seldom want the same pool at once.
const POOLS: usize = 16;

/// Unused text is dropped once this many bytes have been added to a pool, or a quarter of what it held before.
const SWEEP_AFTER: usize = 64 << 10;

static ALL: LazyLock<[Mutex<StringPool>; POOLS]> = LazyLock::new(Default::default);

/// Returns the same text, in memory that it shares with every equal one that came this way.
pub fn shared(text: &str) -> Str {
    if text.len() <= INLINE {
        return Str::new(text);
    }
    ALL[text.len() % POOLS]
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .share(text)
        .into()
}

/// Frees the shared text that nothing holds any more, without waiting for new text to make that due.
pub fn sweep_shared() {
    ALL.iter()
        .for_each(|pool| pool.lock().unwrap_or_else(PoisonError::into_inner).sweep());
}

/// Whether the text is all printable ASCII, line feeds and tabs. Most text is, and this tells many times faster than a
/// look at each character.
pub fn is_printable_ascii(text: &str) -> bool {
    // Without an early exit, this compiles to vector instructions.
    text.bytes().fold(true, |so_far, byte| {
        so_far & (matches!(byte, b' '..=b'~') | matches!(byte, b'\n' | b'\t'))
    })
}

/// Lists the first few items, as in `a, b and 3 more`.
pub fn some_of(all: impl IntoIterator<Item = String>, limit: usize) -> String {
    let mut seen = foldhash::HashSet::default();
    let all: Vec<_> = all.into_iter().filter(|one| seen.insert(one.clone())).collect();
    match all.split_at_checked(limit) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => all.join(", "),
    }
}

/// Lists all the items, as in `a, b and c`.
pub fn all_of<'a>(all: impl IntoIterator<Item = &'a str>) -> String {
    match &Vec::from_iter(all)[..] {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        few => few.concat(),
    }
}

#[derive(Default)]
struct StringPool {
    texts: HashSet<Arc<str>>,
    bytes_kept: usize,
    bytes_added: usize,
}

impl StringPool {
    fn share(&mut self, text: &str) -> Arc<str> {
        if let Some(known) = self.texts.get(text) {
            return known.clone();
        }
        if self.bytes_added > SWEEP_AFTER.max(self.bytes_kept / 4) {
            self.sweep();
        }
        self.bytes_added += text.len();
        let new = Arc::<str>::from(text);
        self.texts.insert(new.clone());
        new
    }

    fn sweep(&mut self) {
        self.texts.retain(|text| Arc::strong_count(text) > 1);
        (self.bytes_kept, self.bytes_added) = (self.texts.iter().map(|text| text.len()).sum(), 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_texts_are_held_once_and_unused_ones_do_not_pile_up() {
        let text = "app.kubernetes.io/managed-by";
        let [one, other] = [text; 2].map(shared);
        assert_eq!(one.as_ptr(), other.as_ptr());

        let mut pool = StringPool::default();
        let held = pool.share(text);
        (0..1000).for_each(|number| drop(pool.share(&format!("{number:10000}"))));
        assert!(pool.texts.len() < 10 && Arc::ptr_eq(&held, &pool.share(text)));
    }
}
