//! Places values along the axis of a chart, in the terminal or on the page.

/// Returns the least and the greatest of the values, or two zeros if there are none.
pub fn span(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values
        .fold(None, |span: Option<[f64; 2]>, value| {
            Some(span.map_or([value; 2], |[low, high]| [low.min(value), high.max(value)]))
        })
        .unwrap_or([0.0; 2])
}

/// Returns where a value lies in a range, from 0 at the low end to 1 at the high end.
pub fn along([low, high]: [f64; 2], value: f64) -> f64 {
    if high > low { ((value - low) / (high - low)).clamp(0.0, 1.0) } else { 0.5 }
}
