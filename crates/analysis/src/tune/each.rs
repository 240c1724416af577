//! `tune --each`: a fight for each unit of a roster.

use skirmish_lang::Error;
use skirmish_lang::scenario::{Document, Node, Value};

use crate::Scenario;
use crate::lineups::{self, entry};

/// The document with this unit in every place that is drawn among the tagged. If there is none, or if a team
/// is named, that team or the last has the unit alone.
pub fn with_unit(
    document: &Document,
    scenario: &Scenario,
    tagged: &[String],
    unit: &str,
    team: Option<&str>,
) -> Result<Document, Error> {
    let (mut document, mut teams) = (document.clone(), lineups::teams(scenario));
    let named = team.map(|name| lineups::team_named(scenario, name)).transpose()?;
    let mut is_placed = false;
    for (_, own) in teams.iter_mut().enumerate().filter(|(at, _)| named.is_none_or(|named| named == *at)) {
        let Some(Node { value: Value::List(line), .. }) =
            own.table_mut().and_then(|own| own.get_mut("units"))
        else {
            continue;
        };
        for place in line.iter_mut().filter(|place| lineups::draws_among(scenario, place, tagged)) {
            (*place, is_placed) = (entry("unit", unit, place.get("count").cloned(), &place.site), true);
        }
    }
    if !is_placed {
        let at = named.unwrap_or(teams.len() - 1);
        teams[at] = lineups::lined_up(&teams[at], vec![entry("unit", unit, None, &teams[at].site)]);
    }
    lineups::set_teams(&mut document, teams);
    Ok(document)
}
