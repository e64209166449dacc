//! Patterns in which `*` matches any text.

/// Whether the text matches the pattern. Only `*` is special, since paths are full of brackets.
pub fn glob(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(rest) = parts.next().and_then(|first| text.strip_prefix(first)) else {
        return false;
    };
    let Some(last) = parts.next_back() else {
        return rest.is_empty();
    };
    parts
        .try_fold(rest, |rest, part| Some(rest.split_once(part)?.1))
        .is_some_and(|rest| rest.ends_with(last))
}

#[cfg(test)]
mod tests {
    use super::glob;

    #[test]
    fn star_matches_any_text_and_nothing_else_is_special() {
        assert!(glob("a[*].b", "a[x.y].b") && glob("*", "") && glob("a*b*c", "abbc"));
        assert!(!glob("a", "ab") && !glob("a*a", "a") && !glob("a[x]", "ax"));
    }
}
