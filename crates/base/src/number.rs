//! The scenario format's arithmetic where it differs from IEEE 754, and the parsing and printing of numbers.

/// The rounding error that `floor`, `ceil` and `round` tolerate. Hp below this counts as 0.
pub const TOLERANCE: f64 = 1e-9;

pub fn floor(x: f64) -> f64 {
    (x + TOLERANCE).floor()
}

pub fn ceil(x: f64) -> f64 {
    (x - TOLERANCE).ceil()
}

/// Rounds halves away from zero. It avoids `floor(x + 0.5)`, which would change whole numbers above 2^52.
pub fn round(x: f64) -> f64 {
    let whole = x.abs().floor();
    (whole + f64::from(u8::from(0.5 - TOLERANCE <= x.abs() - whole))).copysign(x)
}

/// Returns the remainder with the sign of the divisor.
pub extern "C" fn modulo(x: f64, divisor: f64) -> f64 {
    let remainder = libm::fmod(x, divisor);
    if remainder != 0.0 && (remainder < 0.0) != (divisor < 0.0) { remainder + divisor } else { remainder }
}

/// Uses `libm`, because the platform's `pow` differs in the last bit from one machine to the next.
pub extern "C" fn pow(x: f64, exponent: f64) -> f64 {
    libm::pow(x, exponent)
}

/// Converts a formula's value to a count: a whole number from 0 to `limits::COUNT`.
pub fn count(x: f64) -> f64 {
    floor(x).clamp(0.0, crate::limits::COUNT)
}

/// Prints the shortest digits that read back exactly, with no exponent and no negative zero.
pub fn exact_text(x: f64) -> String {
    (x + 0.0).to_string()
}

/// Prints a number for people to read: six significant digits, or the whole part if that is longer.
pub fn short_text(x: f64) -> String {
    if x.fract() == 0.0 || !x.is_finite() || x.abs() >= 1e5 {
        return exact_text(x.round());
    }
    exact_text(significant(x, 6))
}

/// Rounds to the 15 significant digits that a spreadsheet shows, so that 20 × 1.1 is 22.
pub fn round_to_15_digits(x: f64) -> f64 {
    significant(x, 15)
}

pub fn significant(x: f64, digits: usize) -> f64 {
    format!("{x:.*e}", digits - 1).parse().unwrap_or(x)
}

/// Returns the smallest number of the form 1, 2 or 5 times a power of ten that is at least `least`.
pub fn round_step(least: f64) -> f64 {
    let power = pow(10.0, libm::log10(least).floor());
    round_to_15_digits(
        [1.0, 2.0, 5.0].into_iter().find(|digit| digit * power >= least).unwrap_or(10.0) * power,
    )
}

/// Reads `0.25` or `25%`.
pub fn parse_share(text: &str) -> Option<f64> {
    let number = match text.trim().strip_suffix('%') {
        Some(percent) => format!("{}e-2", percent.trim_end()).parse(),
        None => text.trim().parse::<f64>(),
    };
    number.ok().filter(|number| number.is_finite())
}

/// Prints `1234567` as `1,234,567`.
pub fn grouped(n: u64) -> String {
    match n {
        ..1_000 => n.to_string(),
        _ => format!("{},{:03}", grouped(n / 1_000), n % 1_000),
    }
}

/// Reads `1000000`, `1_000_000`, `1e6`, `250k` or `1m`.
pub fn parse_battles(text: &str) -> Result<u64, String> {
    let plain = text.trim().replace('_', "").to_lowercase();
    let scientific = match plain.char_indices().last() {
        Some((index, 'k')) => format!("{}e3", &plain[..index]),
        Some((index, 'm')) => format!("{}e6", &plain[..index]),
        Some((index, 'b')) => format!("{}e9", &plain[..index]),
        _ => plain,
    };
    match scientific.parse() {
        Ok(n) => battles(n),
        Err(_) => Err("write a number of battles such as 1000000, 1_000_000, 1e6, 250k or 1m".into()),
    }
}

pub fn battles(n: f64) -> Result<u64, String> {
    if n.fract() == 0.0 && (1.0..=crate::limits::BATTLES as f64).contains(&n) {
        Ok(n as u64)
    } else {
        Err(format!("write a whole number from 1 to the limit of {}", grouped(crate::limits::BATTLES)))
    }
}
