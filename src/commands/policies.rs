//! Finds the policies of a command's fights before their battles begin, and saves them.

use std::path::Path;

use skirmish_analysis::Scenario;
use skirmish_analysis::saved_policy::{self, SavedPolicy};
use skirmish_lang::Error;
use skirmish_sim::in_order;

use super::Context;
use super::reports::files_read;
use crate::report::players;
use crate::store::file;

/// Gives each fight its policy, if it needs one.
pub fn find(fights: &[Scenario], context: &dyn Context) -> Result<Vec<Scenario>, Error> {
    if !fights.iter().any(Scenario::needs_policy) {
        return Ok(fights.to_vec());
    }
    let mut found = Vec::new();
    context.task("best play", Some(0), || {
        in_order(
            0..fights.len(),
            true,
            |at| fights[at].clone().with_policy(context),
            |_, fight| {
                found.push(fight);
                Ok(())
            },
        )
    })?;
    Ok(found)
}

/// Works like `find`, and tells how the policies were found. It is for a command whose summary does not.
pub fn find_and_tell(fights: &[Scenario], context: &dyn Context) -> Result<Vec<Scenario>, Error> {
    let fights = find(fights, context)?;
    players::of_scenarios(&fights).iter().for_each(|sentence| context.inform(sentence));
    Ok(fights)
}

pub fn find_one(fight: Scenario, context: &dyn Context) -> Result<Scenario, Error> {
    find_and_tell(&[fight], context).map(|mut only| only.remove(0))
}

/// Refuses a file that the fights' policies cannot be saved in. It is called before they are found, so that this costs no wait.
pub fn try_saving(path: &Path, fights: &[Scenario]) -> Result<(), Error> {
    if !fights.iter().any(Scenario::needs_policy) {
        return Err(Error::general(
            "there is no policy to save",
            "add --best TEAM, or leave out --save-policy",
        ));
    }
    let is_input = |input: &std::path::PathBuf| {
        input.canonicalize().is_ok_and(|input| path.canonicalize().is_ok_and(|path| path == input))
    };
    let cause = match files_read(fights).iter().any(is_input) {
        true => Err(std::io::Error::other("it is read by the scenario")),
        false => file::try_replacing(path),
    };
    cause.map_err(|error| unwritable(path, error))
}

pub fn save(path: &Path, fights: &[Scenario], context: &dyn Context) -> Result<(), Error> {
    let policies: Vec<SavedPolicy> = fights.iter().filter_map(Scenario::saved_policy).collect();
    file::replace(path, &saved_policy::encode(&policies)).map_err(|error| unwritable(path, error))?;
    context.inform(&format!("The policy is in {}", path.display()));
    Ok(())
}

fn unwritable(path: &Path, error: std::io::Error) -> Error {
    Error::output(format!("cannot write {}: {error}", path.display()), "choose another file")
}
