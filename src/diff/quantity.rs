//! Kubernetes' quantities, such as `500m`, `0.1Gi` and `1e3`, as exact amounts.

use crate::model::Value;

/// An amount in billionths, which is the server's own precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity(i128);

const ONE: i128 = 1_000_000_000;

impl Quantity {
    pub fn of(value: &Value) -> Option<Quantity> {
        match value {
            Value::Str(text) => Quantity::parse(text.trim()),
            Value::Int(_) | Value::Float(_) => Quantity::parse(&value.to_json()),
            _ => None,
        }
    }

    pub fn parse(text: &str) -> Option<Quantity> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let end = unsigned
            .find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(end);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
        let (binary_power, decimal_power) = scale(suffix)?;

        let exponent = decimal_power
            .checked_add(9)?
            .checked_sub(i32::try_from(fraction.len()).ok()?)?;
        let (scaled, factor) = (
            digits.checked_mul(1 << binary_power)?,
            10_u128.checked_pow(exponent.unsigned_abs()),
        );
        let nanos = if exponent >= 0 {
            scaled.checked_mul(factor?)?
        } else {
            scaled.div_ceil(factor.unwrap_or(u128::MAX))
        };
        let mut nanos = i128::try_from(nanos).ok()?;
        if binary_power > 0 {
            nanos = nanos.min(i128::from(i64::MAX) * ONE);
        }
        Some(Quantity(if text.starts_with('-') { -nanos } else { nanos }))
    }

    pub fn is_whole_kibibytes(self) -> bool {
        self.0 != 0 && self.0 % (1024 * ONE) == 0
    }

    pub(super) fn nanos(self) -> i128 {
        self.0
    }

    /// Rounds the amount to thousandths, away from zero.
    pub(super) fn rounded_to_milli(self) -> Quantity {
        const MILLI: i128 = ONE / 1000;
        let excess = self.0 % MILLI;
        Quantity((self.0 - excess).saturating_add(excess.signum() * MILLI))
    }
}

/// The powers of two and of ten that a suffix stands for.
fn scale(suffix: &str) -> Option<(u32, i32)> {
    let binary = (10..)
        .step_by(10)
        .zip(["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"])
        .find(|(_, name)| *name == suffix);
    let decimal = (-9..)
        .step_by(3)
        .zip(["n", "u", "m", "", "k", "M", "G", "T", "P", "E"])
        .find(|(_, name)| *name == suffix);
    match (binary, decimal) {
        (Some((power, _)), _) => Some((power, 0)),
        (_, Some((power, _))) => Some((0, power)),
        _ => Some((0, suffix.strip_prefix(['e', 'E'])?.parse().ok()?)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_that_the_server_stores_alike_are_equal() {
        for (written, stored) in [
            ("0.5", "500m"),
            (".5", "500m"),
            ("1024Mi", "1Gi"),
            ("0.1Gi", "107374182400m"),
            ("1e3", "1k"),
            ("+1E", "1e18"),
            ("9Ei", "9223372036854775807"),
            ("0.1n", "1n"),
        ] {
            assert_eq!(
                Quantity::parse(written).unwrap(),
                Quantity::parse(stored).unwrap(),
                "{written}"
            );
        }
        assert_eq!(
            Quantity::parse("0.0001").unwrap().rounded_to_milli(),
            Quantity::parse("1m").unwrap()
        );
        assert_ne!(Quantity::parse("1G"), Quantity::parse("1Gi"));
    }

    #[test]
    fn other_text_is_no_quantity() {
        for text in [
            "",
            ".",
            "Mi",
            "1K",
            "1.2.3",
            "1 Gi",
            "1e",
            "--1",
            "1e9999999999",
            "1e99",
        ] {
            assert_eq!(Quantity::parse(text), None, "{text}");
        }
    }
}
