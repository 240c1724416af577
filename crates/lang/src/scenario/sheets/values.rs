//! Parses a cell's value, whichever locale it was saved in.

use std::sync::LazyLock;

use regex_lite::Regex;
use skirmish_base::number::parse_share;

use super::grid::{Cell, Grid};
use crate::diagnostic::Diagnostic;
use crate::scenario::Value;

pub const DATE: (&str, &str) = (
    "this is a date or a time",
    "a spreadsheet makes one of 1.5, 1/2 or 3-5: format the column as a number or as text, and type it again",
);
pub const FORMULA_ERROR: (&str, &str) =
    ("the spreadsheet has an error in this cell", "mend its formula, or widen the column, and save again");

/// What spreadsheets in other languages write for true, and for false.
const BOOLEAN_WORDS: [[&str; 7]; 2] = [
    ["WAHR", "VRAI", "VERDADERO", "VERDADEIRO", "VERO", "WAAR", "ИСТИНА"],
    ["FALSCH", "FAUX", "FALSO", "FALSO", "FALSO", "ONWAAR", "ЛОЖЬ"],
];

struct Patterns {
    /// The sign, the digits with their marks, and the exponent or percent sign.
    number: Regex,
    /// Thousands and then a fraction: with a decimal point, and with a decimal comma.
    by_mark: [Regex; 2],
    date: Regex,
    range: Regex,
    in_brackets: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let shape = |pattern: &str| Regex::new(pattern).expect("the pattern is well formed");
    let with = |point, comma| shape(&format!(r"^(\d*|[1-9]\d?\d?([{comma} '’]\d\d\d)+)([{point}]\d*)?$"));
    Patterns {
        number: shape(r"^([-+]?)([.,]?\d[\d.,'’ ]*?)([eE][-+]?\d+| ?%)?$"),
        by_mark: [with('.', ','), with(',', '.')],
        date: shape(
            r"^(\d+-\d+-\d+|\d+/\d+/\d+|\d\d?\.\d\d?\.(\d+)?|\d\d?:\d\d|\d\d?[-.] ?[A-Z][a-z][a-z]$)",
        ),
        range: shape(r"^\d+[-–]\d+$"),
        in_brackets: shape(r"^\([\d.,'’ ]+%?\)%?$"),
    }
});

/// Parses a number twice: with a decimal point, and with a decimal comma. A reading that does not fit is
/// `None`.
fn readings(text: &str) -> [Option<f64>; 2] {
    // These shortcuts cover most cells, and the regular expressions are slow.
    if text.starts_with(char::is_alphabetic) {
        return [None; 2];
    } else if text.contains(|c| ('０'..='９').contains(&c)) {
        return readings(&crate::script::to_half_width(text));
    } else if text.bytes().all(|byte| byte.is_ascii_digit()) {
        return [parse_share(text); 2];
    }
    let text = text.replace(['\u{a0}', '\u{202f}'], " ").replace('−', "-");
    let Some(parts) = PATTERNS.number.captures(&text) else { return [None; 2] };
    [('.', 0), (',', 1)].map(|(mark, at)| {
        let digits: String = parts[2].chars().filter(|c| c.is_ascii_digit() || *c == mark).collect();
        let plain = format!(
            "{}{}{}",
            &parts[1],
            digits.replace(',', "."),
            parts.get(3).map_or("", |end| end.as_str())
        );
        parse_share(&plain).filter(|_| PATTERNS.by_mark[at].is_match(&parts[2]))
    })
}

/// The evidence from a sheet's other cells on whether `1,234` and `1.234` are fractions or thousands.
#[derive(Clone, Copy)]
pub struct DecimalMarks {
    /// The mark that a mapping states: 0 for a decimal point, and 1 for a decimal comma.
    stated: Option<usize>,
    /// Whether a point, and whether a comma, is surely decimal.
    is_decimal: [bool; 2],
}

impl DecimalMarks {
    pub fn of<'a>(grid: &Grid, cells: impl Iterator<Item = &'a Cell>) -> DecimalMarks {
        let mut seen = [false; 2];
        for cell in cells.filter(|cell| cell.number.is_none()) {
            let [point, comma] = readings(&cell.text).map(|reading| reading.is_some());
            seen = [seen[0] || point && !comma, seen[1] || comma && !point];
        }
        DecimalMarks {
            stated: None,
            is_decimal: match seen {
                [false, false] => [!grid.expects_decimal_commas(), grid.expects_decimal_commas()],
                [point, comma] => [!comma, !point],
            },
        }
    }

    pub fn stating(self, decimal: Option<&str>) -> DecimalMarks {
        DecimalMarks { stated: decimal.map(|mark| usize::from(mark == ",")), ..self }
    }

    /// Reads a cell as a number or a boolean, or else as text.
    pub fn value(&self, cell: &Cell) -> Result<Value, Diagnostic> {
        let text = text(cell)?;
        let refuse = |message: &str, remedy: &str| Err(Diagnostic::error(&cell.site, message, remedy));
        Ok(Value::Number(match cell.number.map_or_else(|| readings(text), |number| [Some(number); 2]) {
            [Some(point), Some(comma)] if let Some(mark) = self.stated => [point, comma][mark],
            [Some(point), Some(comma)] if point != comma => match (self.is_decimal, text.contains('.')) {
                ([true, _], true) => point,
                ([_, true], false) => comma,
                _ => {
                    return refuse(
                        &format!(
                            "`{text}` is ambiguous: it is {point} with a decimal point, and {comma} with a decimal comma"
                        ),
                        "write thousands without a separator, and a fraction with more or fewer than three decimals; or give the sheet decimal = \",\" or decimal = \".\"",
                    );
                }
            },
            [Some(number), _] | [_, Some(number)] => number,
            _ if PATTERNS.date.is_match(text) => return refuse(DATE.0, DATE.1),
            _ if PATTERNS.range.is_match(text) => {
                return refuse(
                    &format!("`{text}` could be a range or a subtraction"),
                    "write rand(3, 5) for a range, or 5 - 3 with spaces",
                );
            }
            _ if PATTERNS.in_brackets.is_match(text) => {
                return refuse(
                    &format!("`{text}` could be a negative number, as accountants write one"),
                    "write it with a minus sign, or without the brackets",
                );
            }
            _ if text.eq_ignore_ascii_case("true") || BOOLEAN_WORDS[0].contains(&text) => {
                return Ok(Value::Bool(true));
            }
            _ if text.eq_ignore_ascii_case("false") || BOOLEAN_WORDS[1].contains(&text) => {
                return Ok(Value::Bool(false));
            }
            _ => return Ok(Value::Text(text.to_owned())),
        }))
    }
}

/// Returns the text of a cell that lists names. It rejects any separator other than the vertical bar.
pub fn list_text(cell: &Cell) -> Result<&str, Diagnostic> {
    match text(cell)? {
        text if text.contains([',', ';', '\n']) => Err(Diagnostic::error(
            &cell.site,
            "the items of a list are parted by `|`",
            format!("write {}", text.split([',', ';', '\n']).map(str::trim).collect::<Vec<_>>().join("|")),
        )),
        text => Ok(text),
    }
}

/// Returns whether a text is a usual name for a summary row below a table.
pub fn is_summary_word(text: &str) -> bool {
    ["total", "totals", "sum", "average", "mean"].contains(&text.to_lowercase().as_str())
}

/// Recognizes a spreadsheet's error such as `#REF!`, `#N/A` or `####` in any language, but not an id such as
/// `#001`.
pub fn is_error(text: &str) -> bool {
    let is_code = |rest: &str| {
        rest.ends_with(['!', '?'])
            || rest.starts_with(char::is_uppercase)
                && rest.chars().all(|c| c.is_uppercase() || "/_".contains(c))
            || rest.len() > 1 && rest.chars().all(|c| c == '#')
    };
    text.starts_with("Err:")
        || text.strip_prefix('#').is_some_and(|rest| !rest.contains(' ') && is_code(rest))
}

pub fn text(cell: &Cell) -> Result<&str, Diagnostic> {
    match cell.fault.or(is_error(&cell.text).then_some(FORMULA_ERROR)) {
        Some((message, remedy)) => Err(Diagnostic::error(&cell.site, message, remedy)),
        None => Ok(&cell.text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_reads_in_one_way_or_in_two() {
        let cases = [
            ("12", [Some(12.0); 2]),
            ("1.5", [Some(1.5), None]),
            ("−0,250", [None, Some(-0.25)]),
            ("1,234", [Some(1234.0), Some(1.234)]),
            ("1.234,5", [None, Some(1234.5)]),
            ("1,234,567", [Some(1_234_567.0), None]),
            ("1\u{a0}200", [Some(1200.0); 2]),
            ("12,3 %", [None, Some(0.123)]),
            ("1,5E+03", [None, Some(1500.0)]),
            ("1 2", [None; 2]),
            ("2d6", [None; 2]),
        ];
        cases.iter().for_each(|(text, expected)| assert_eq!(readings(text), *expected, "{text}"));
    }
}
