//! Reads durations as kubectl does, and in days and weeks too.

use std::time::Duration;

use jiff::{SignedDuration, Span, SpanRelativeTo};

/// Reads a duration such as `90s`, `1h30m`, `1.5h` or `7d`.
pub fn span(text: &str) -> Result<SignedDuration, &'static str> {
    let duration = text
        .parse()
        .and_then(|span: Span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    duration
        .ok()
        .filter(|duration| !duration.is_negative())
        .ok_or("expected a duration such as 30s, 10m, 1h30m or 2d")
}

/// Reads a time-out, in which a bare number counts seconds.
pub fn timeout(text: &str) -> Result<Duration, &'static str> {
    match text.parse::<u32>() {
        Ok(seconds) => Ok(Duration::from_secs(seconds.into())),
        Err(_) => span(text).map(SignedDuration::unsigned_abs),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kubectl_spellings_and_days_are_read() {
        let read = ["0", "5", "500ms", "1h30m", "1.5h", "2d", "1w"].map(|text| timeout(text).unwrap().as_millis());
        assert_eq!(read, [0, 5000, 500, 5_400_000, 5_400_000, 172_800_000, 604_800_000]);
    }

    #[test]
    fn what_has_no_clear_length_is_refused() {
        for text in ["", "5", "-1h", "2h ago", "1mo", "soon", "99999999999999999999h"] {
            assert!(span(text).is_err(), "{text}");
        }
    }
}
