//! Two-sided critical values: the points beyond which a distribution has a tail of probability `alpha / 2`.

use statrs::distribution::{ChiSquared, ContinuousCDF, Normal};

/// Returns the critical value of the standard normal distribution, such as 1.96 for an `alpha` of 0.05.
pub fn normal(alpha: f64) -> f64 {
    -Normal::standard().inverse_cdf(alpha / 2.0)
}

/// Returns the critical value of Student's t with `freedom` degrees of freedom, by Hill's approximation
/// (Algorithm 396, Communications of the ACM 13, 1970). The one-letter names are those of the paper.
pub(crate) fn student(alpha: f64, freedom: f64) -> f64 {
    if freedom < 2.0 {
        return 1.0 / libm::tan(alpha * std::f64::consts::FRAC_PI_2);
    }
    let n = freedom;
    let a = 1.0 / (n - 0.5);
    let b = 48.0 / (a * a);
    let mut c = ((20_700.0 * a / b - 98.0) * a - 16.0) * a + 96.36;
    let d = ((94.5 / (b + c) - 3.0) / b + 1.0) * (a * std::f64::consts::FRAC_PI_2).sqrt() * n;
    let y = libm::pow(d * alpha, 2.0 / n);
    if y <= 0.05 + a {
        let correction =
            1.0 / (((n + 6.0) / (n * y) - 0.089 * d - 0.822) * (n + 2.0) * 3.0) + 0.5 / (n + 4.0);
        return (n * ((correction * y - 1.0) * (n + 1.0) / (n + 2.0) + 1.0 / y)).sqrt();
    }
    let x = -normal(alpha);
    if n < 5.0 {
        c += 0.3 * (n - 4.5) * (x + 0.6);
    }
    c += (((0.05 * d * x - 5.0) * x - 7.0) * x - 2.0) * x + b;
    let y = (((((0.4 * x * x + 6.3) * x * x + 36.0) * x * x + 94.5) / c - x * x - 3.0) / b + 1.0) * x;
    (n * libm::expm1(a * y * y)).sqrt()
}

/// Returns Garwood's exact confidence interval for a Poisson mean, given the number of events seen.
pub(crate) fn poisson(alpha: f64, events: f64) -> [f64; 2] {
    if events == 0.0 {
        return [0.0, -libm::log(alpha / 2.0)];
    }
    // Such a count can only come from a stored file that was edited. It would make `inverse_cdf` panic.
    if events < 0.0 || !events.is_finite() {
        return [0.0, f64::INFINITY];
    }
    let bound =
        |events: f64, share| ChiSquared::new(2.0 * events).map_or(0.0, |chi| chi.inverse_cdf(share) / 2.0);
    // Below one event the lower bound is nearly 0, where `inverse_cdf` is unreliable.
    [if events < 1.0 { 0.0 } else { bound(events, alpha / 2.0) }, bound(events + 1.0, 1.0 - alpha / 2.0)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_match_the_tables() {
        let students = [
            (0.05, 1.0, 12.7062),
            (0.05, 2.0, 4.30265),
            (0.05, 9.0, 2.26216),
            (0.05, 200.0, 1.97190),
            (0.001, 4.0, 8.61030),
            (0.05, 1e12, 1.95996),
        ];
        for (alpha, freedom, expected) in students {
            assert!((student(alpha, freedom) / expected - 1.0).abs() < 1e-3, "{alpha} {freedom}");
        }
        for (events, expected) in
            [(0.0, [0.0, 3.68888]), (1.0, [0.025318, 5.57164]), (3.0, [0.618672, 8.76727])]
        {
            assert!(
                poisson(0.05, events)
                    .iter()
                    .zip(expected)
                    .all(|(actual, expected)| (actual - expected).abs() < 1e-5)
            );
        }
    }
}
