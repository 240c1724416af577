//! The format's arithmetic where it is not plain IEEE, and how numbers are written.

/// The error that `floor`, `ceil` and `round` forgive, and below which hp is 0.
pub const SLACK: f64 = 1e-9;

pub fn floor(x: f64) -> f64 {
    (x + SLACK).floor()
}

pub fn ceil(x: f64) -> f64 {
    (x - SLACK).ceil()
}

/// Adding a half before rounding down would move whole numbers past 2^52.
pub fn round(x: f64) -> f64 {
    let whole = x.abs().floor();
    (whole + f64::from(u8::from(0.5 - SLACK <= x.abs() - whole))).copysign(x)
}

/// The remainder with the sign of the divisor.
pub extern "C" fn modulo(x: f64, divisor: f64) -> f64 {
    let rest = libm::fmod(x, divisor);
    if rest != 0.0 && (rest < 0.0) != (divisor < 0.0) { rest + divisor } else { rest }
}

/// The platform's own `pow` differs in the last bit from one machine to the next.
pub extern "C" fn pow(x: f64, exponent: f64) -> f64 {
    libm::pow(x, exponent)
}

/// What a formula that counts something comes to.
pub fn count(x: f64) -> f64 {
    floor(x).clamp(0.0, crate::limits::COUNT)
}

/// The shortest digits that read back exactly, with no exponent and no negative zero.
pub fn exact_text(x: f64) -> String {
    (x + 0.0).to_string()
}

/// At most six significant digits after the whole part, for people to read.
pub fn short_text(x: f64) -> String {
    if x.fract() == 0.0 || !x.is_finite() || x.abs() >= 1e5 {
        return exact_text(x.round());
    }
    exact_text(significant(x, 6))
}

/// To the 15 digits that a spreadsheet shows, so that 20 × 1.1 is 22.
pub fn tidy(x: f64) -> f64 {
    significant(x, 15)
}

pub fn significant(x: f64, digits: usize) -> f64 {
    format!("{x:.*e}", digits - 1).parse().unwrap_or(x)
}

/// The least of 1, 2 or 5 times a power of ten that is no less than this.
pub fn round_step(least: f64) -> f64 {
    let power = pow(10.0, libm::log10(least).floor());
    tidy([1.0, 2.0, 5.0].into_iter().find(|digit| digit * power >= least).unwrap_or(10.0) * power)
}

/// Reads `0.25` or `25%`.
pub fn parse_share(text: &str) -> Option<f64> {
    let number = match text.trim().strip_suffix('%') {
        Some(percent) => format!("{}e-2", percent.trim_end()).parse(),
        None => text.trim().parse::<f64>(),
    };
    number.ok().filter(|number| number.is_finite())
}

/// `1234567` as `1,234,567`.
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
        Some((at, 'k')) => format!("{}e3", &plain[..at]),
        Some((at, 'm')) => format!("{}e6", &plain[..at]),
        Some((at, 'b')) => format!("{}e9", &plain[..at]),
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
