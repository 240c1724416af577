//! Reads `[expect]`. Only the reports know which figures exist, so the names are checked later.

use super::checker::{Checker, Definition};
use super::*;
use crate::scenario::Value;

impl Checker<'_> {
    pub fn read_expect(&mut self) {
        for (figure, node) in self.table_at(self.root, "expect") {
            self.within(Definition::Uncalled, |checker| checker.expectation(figure.to_owned(), 0, node));
        }
        self.rules.expect.sort_by(|a, b| a.site.cmp(&b.site));
    }

    fn expectation(&mut self, figure: String, key_starts: usize, node: &Node) {
        let (low, high) = match &node.value {
            // TOML reads a dotted name without quotes as nested tables.
            Value::Table(parts) => {
                return parts.iter().for_each(|(part, node)| {
                    self.expectation(format!("{figure}.{part}"), figure.len() + 1, node)
                });
            }
            Value::List(ends) if ends.len() == 2 => (self.band_end(&ends[0]), self.band_end(&ends[1])),
            Value::List(_) => {
                return self.error(&node.site, "a band has two ends", "write [0.55, 0.65], or [0.55, inf]");
            }
            _ => self.constant(node).map(|value| (value, value)).unzip(),
        };
        match low.zip(high) {
            Some((low, high)) if low > high || low == f64::INFINITY || high == f64::NEG_INFINITY => {
                self.error(&node.site, "this band is empty", "put the lower end first");
            }
            Some((low, high)) => self.rules.expect.push(Expectation {
                figure,
                key_starts,
                site: node.key_site.clone(),
                low,
                high,
            }),
            None => {}
        }
    }

    fn band_end(&mut self, node: &Node) -> Option<f64> {
        match (&node.value, node.text()) {
            (Value::Number(open), _) if open.is_infinite() => Some(*open),
            (_, Some(open @ ("inf" | "-inf"))) => open.parse().ok(),
            _ => self.constant(node),
        }
    }
}
