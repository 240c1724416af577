//! The values that the public API can give to a scenario's keys.

use skirmish_base::number::exact_text;
use skirmish_lang::diagnostic::Site;
use skirmish_lang::scenario::{self, Assignment, parse_value};

use crate::report::toml;

/// What a key of a scenario can be set to. Numbers, `bool`, strings, arrays and vectors all convert into it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A number. A share such as 25% is `0.25`.
    Number(f64),
    /// `true` or `false`.
    Bool(bool),
    /// A name or a formula, such as `"2d6 + 1"`.
    Text(String),
    /// A list, such as a unit's moves.
    List(Vec<Value>),
}

impl Value {
    fn as_toml(&self) -> String {
        match self {
            Value::Number(number) => exact_text(*number).to_lowercase(),
            Value::Bool(flag) => flag.to_string(),
            Value::Text(text) => toml::string(text),
            Value::List(items) => {
                format!("[{}]", Vec::from_iter(items.iter().map(Value::as_toml)).join(", "))
            }
        }
    }

    /// Returns the value as `--set` and `--vary` take it. A text is quoted only if it would otherwise be read
    /// as something else.
    pub(super) fn written(&self) -> String {
        let reads_back = |text: &str| {
            !text.is_empty()
                && matches!(&parse_value(text, &Site::default()).value, scenario::Value::Text(read) if read == text)
        };
        match self {
            Value::Text(text) if reads_back(text) => text.clone(),
            _ => self.as_toml(),
        }
    }

    pub(super) fn assigned_to(&self, path: &str) -> Assignment {
        match self {
            Value::Number(number) => Assignment::number(path, *number),
            _ => Assignment::written(path, &self.written()),
        }
    }
}

macro_rules! numbers_convert {
    ($($number:ty),+) => {
        $(impl From<$number> for Value {
            fn from(number: $number) -> Value {
                Value::Number(number as f64)
            }
        })+
    };
}

numbers_convert!(i8, i16, i32, i64, u8, u16, u32, u64, usize, f64);

impl From<f32> for Value {
    /// Converts through the shortest decimal form, so that `0.1f32` is 0.1 and not 0.10000000149.
    fn from(number: f32) -> Value {
        Value::Number(number.to_string().parse().unwrap_or(number.into()))
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Value {
        Value::Bool(flag)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::Text(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Value {
        Value::Text(text)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Value {
        Value::List(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(items: [T; N]) -> Value {
        Vec::from(items).into()
    }
}
