//! Text with `{Column}` in it.

use std::ops::Range;

use super::columns::Columns;
use crate::diagnostic::{Diagnostic, Site};
use crate::script::{self, SyntaxError};

#[derive(Clone)]
pub struct Template {
    pub text: String,
    /// Where each `{Column}` stands in the text, and its place among the mapping's columns.
    pub cells: Vec<(Range<usize>, usize)>,
    pub site: Site,
}

impl Template {
    /// Braces with a space or a line end just inside them are those of a script's block.
    pub fn parse(text: &str, site: &Site, columns: &mut Columns) -> Template {
        let mut cells = Vec::new();
        for (start, _) in text.match_indices('{') {
            let Some(length) = text[start + 1..].find(['{', '}', '\n']) else { break };
            let name = &text[start + 1..][..length];
            let end = start + length + 2;
            if text[..end].ends_with('}') && !name.is_empty() && name.trim() == name {
                cells.push((start..end, columns.name(name, &site.within(start..end))));
            }
        }
        Template { text: text.to_owned(), cells, site: site.clone() }
    }

    /// Returns a template that is just one cell.
    pub fn of_column(column: usize, site: &Site) -> Template {
        Template { text: "{}".into(), cells: vec![(0..2, column)], site: site.clone() }
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> + Clone {
        self.cells.iter().map(|(_, column)| *column)
    }

    /// The column, if it is one cell and nothing else.
    pub fn lone_column(&self) -> Option<usize> {
        match &self.cells[..] {
            [(place, column)] if self.text[place.clone()] == *self.text.trim() => Some(*column),
            _ => None,
        }
    }

    /// `fill` is given each cell's column and the text after it. It gives what stands for the cell, and
    /// how many bytes of that text it takes with it.
    pub fn filled<E>(
        &self,
        mut fill: impl FnMut(usize, &str) -> Result<(String, usize), E>,
    ) -> Result<String, E> {
        let mut text = String::new();
        let mut done = 0;
        for (place, column) in &self.cells {
            let (value, taken) = fill(*column, &self.text[place.end..])?;
            text = text + &self.text[done..place.start] + &value;
            done = place.end + taken;
        }
        Ok(text + &self.text[done..])
    }

    /// Parses the template with a placeholder name of the same length for each cell. A syntax error is then
    /// found once, and marked where it is written.
    pub fn syntax<T>(&self, parse: fn(&str) -> Result<T, SyntaxError>) -> Result<T, Diagnostic> {
        let mut text = self.text.clone();
        for (place, _) in &self.cells {
            let before = &self.text[..place.start];
            let after = &self.text[place.end..];
            let joins = |c: char| script::is_name_character(c) || c == '{' || c == '}';
            if before.ends_with(script::is_name_character) || after.starts_with(|c| c != '}' && joins(c)) {
                return Err(Diagnostic::error(
                    &self.site.within(place.clone()),
                    "a cell is one whole value, and cannot be joined to other letters or digits",
                    "for dice, write roll({Count}, {Sides}); to multiply, write 2 * {Column}",
                ));
            }
            let place = place.start..place.end + usize::from(after.starts_with('%'));
            text.replace_range(place.clone(), &"_".repeat(place.len()));
        }
        parse(&text)
            .map_err(|error| Diagnostic::error(&self.site.within(error.at), error.message, error.remedy))
    }
}
