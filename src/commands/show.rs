//! `show`: writes a scenario as TOML, after its includes, sheets, overrides and `like`.

use skirmish_analysis::show;
use skirmish_base::limits;
use skirmish_base::number::grouped;
use skirmish_lang::Error;

use super::inputs::{self, Loaded};
use super::{Context, Input, Selection};
use crate::report::toml;

pub struct Request {
    pub input: Input,
    pub selection: Selection,
    /// The part to show, if not the whole.
    pub path: Option<String>,
    /// Whether the text must be a file that needs no other, on which overrides act as on the original.
    pub is_standalone: bool,
}

pub fn show(request: &Request, context: &dyn Context) -> Result<String, Error> {
    let Selection { encounters, overrides } = &request.selection;
    let Loaded { document, fights } = inputs::load_file(&request.input, &request.selection, None, context)?;
    let scenario = &fights[0];
    let is_list = document.is_list_of_fights() && encounters.is_empty();
    if fights.len() > 1 && !is_list || is_list && request.path.is_none() && !overrides.is_empty() {
        return Err(Error::general(
            "this shows a list of fights as it is written, or one encounter with any overrides",
            "pick one with --encounter NAME",
        ));
    }
    let text = toml::document(&match &request.path {
        Some(path) => show::part(&document, if is_list { overrides } else { &scenario.overrides }, path)?,
        None if is_list => show::list_of_fights(&document, scenario),
        None if request.is_standalone => show::standalone(&document, scenario),
        None => show::resolved(&document, scenario),
    });
    if request.is_standalone && text.len() as u64 > limits::FILE_BYTES {
        let limit = grouped(limits::FILE_BYTES);
        let message = format!("as one file, this scenario is larger than the limit of {limit} bytes");
        return Err(Error::general(message, "copy its files as they are"));
    }
    Ok(text)
}
