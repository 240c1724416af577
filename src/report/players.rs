//! Says how the players who play their best came to play as they do, and what that means for the figures.

use skirmish_analysis::Scenario;
use skirmish_analysis::job::Job;
use skirmish_lang::Error;
use skirmish_sim::{Method, PlayerReport};

use crate::report::output::{Destination, Output};
use crate::report::tables::declarations::PlayerRow;
use crate::report::tables::{Field, Heading, TableRow, figure_rows};
use crate::report::text::{few_digits, listed, plural};

fn of_player(player: &PlayerReport) -> String {
    let team = &player.team;
    let levelled = match player.has_levelled_off {
        Some(true) => "Training had levelled off.",
        _ => "Training had not levelled off.",
    };
    match player.method {
        Method::Exact => format!("The team `{team}` plays exactly: no other choices would score more."),
        Method::Learned => format!(
            "The team `{team}` plays as it learned to, so its success is a lower bound on the best. {levelled}"
        ),
        Method::Script if player.has_levelled_off.is_none() => {
            format!(
                "The script of the team `{team}` beats every player, since it can pass or aim at several targets, so the script plays."
            )
        }
        Method::Script => format!(
            "The team `{team}` learned nothing better than its script, so the script plays. Its success is a lower bound on the best. {levelled}"
        ),
        Method::NoDecisions => {
            format!("The team `{team}` has no decisions to make, so skill changes nothing.")
        }
    }
}

fn of_fight(players: &[PlayerReport]) -> Vec<String> {
    let deciding = Vec::from_iter(players.iter().filter(|player| player.method != Method::NoDecisions));
    if deciding.len() < 2 {
        return players.iter().map(of_player).collect();
    }
    let teams = listed(deciding.iter().map(|player| format!("`{}`", player.team)));
    let gain = |player: &&PlayerReport| {
        format!("`{}` {}", player.team, few_digits(player.exploitability.unwrap_or(0.0)))
    };
    let together = match deciding[0].method {
        Method::Exact => {
            format!("The teams {teams} play an exact equilibrium: neither can gain by playing otherwise.")
        }
        _ => format!(
            "The teams {teams} learned against each other, and training had {}levelled off. What a fresh best response still adds to \
             a team's score is at least: {}.",
            if deciding[0].has_levelled_off == Some(true) { "" } else { "not " },
            listed(deciding.iter().map(gain))
        ),
    };
    [together]
        .into_iter()
        .chain(players.iter().filter(|player| player.method == Method::NoDecisions).map(of_player))
        .collect()
}

/// Returns sentences on the players of some fights. They hold users' words, so the caller must sanitize them.
pub fn sentences<'a>(fights: impl IntoIterator<Item = &'a [PlayerReport]>, noun: &str) -> Vec<String> {
    let fights = Vec::from_iter(fights.into_iter().filter(|players| !players.is_empty()));
    if let [] | [_] = fights[..] {
        return fights.into_iter().flat_map(of_fight).collect();
    }
    let count = |test: &dyn Fn(&PlayerReport) -> bool| {
        fights.iter().filter(|players| players.iter().any(test)).count() as u64
    };
    let kinds = [
        (Method::Exact, "is exact"),
        (Method::Learned, "is learned"),
        (Method::Script, "is left to the script, which no player beat,"),
        (Method::NoDecisions, "has no decisions to make"),
    ];
    let clause = |(method, words): (Method, &str)| {
        let count = count(&|player| player.method == method);
        (count > 0).then(|| format!("{words} in {}", plural(count, noun)))
    };
    let mut sentences = vec![format!("Best play {}.", listed(kinds.into_iter().filter_map(clause)))];
    if count(&|player| player.has_levelled_off.is_some()) > 0 {
        let levelled = match count(&|player| player.has_levelled_off == Some(false)) {
            0 => "had levelled off in each".to_owned(),
            rising => format!("had not levelled off in {}", plural(rising, noun)),
        };
        sentences
            .push(format!("A trained player's success is a lower bound on the best. Training {levelled}."));
    }
    sentences
}

pub fn of_scenarios<'a>(scenarios: impl IntoIterator<Item = &'a Scenario>) -> Vec<String> {
    sentences(scenarios.into_iter().filter_map(|scenario| Some(&scenario.policy()?.reports[..])), "fight")
}

pub fn of_job(job: &Job) -> Vec<String> {
    sentences(job.scenarios.iter().map(|scenario| &scenario.players[..]), "fight")
}

/// Returns the heading of `players.csv`, with a column for each knob of a sweep.
pub fn heading(knobs: &[String]) -> Heading {
    let Heading { name, columns } = PlayerRow::heading();
    Heading { name, columns: [&figure_rows::leading_columns(knobs), &columns[1..]].concat() }
}

pub fn row(scenario: &str, player: &PlayerReport) -> PlayerRow {
    let number = |value: Option<f64>| Field::of(value, false);
    PlayerRow {
        scenario: Field::text(scenario),
        team: Field::text(&player.team),
        method: Field::text(method_name(player.method)),
        lower_bound: Field::Flag(
            matches!(player.method, Method::Learned | Method::Script) && player.exploitability.is_none(),
        ),
        levelled_off: player.has_levelled_off.map_or(Field::Empty, Field::Flag),
        score: number(Some(player.score)),
        script_score: number(player.script_score),
        exploitability: number(player.exploitability),
        training_battles: Field::Count(player.training_battles.into()),
        adapted: Field::Flag(player.is_adapted),
    }
}

pub fn method_name(method: Method) -> &'static str {
    match method {
        Method::Exact => "exact",
        Method::Learned => "learned",
        Method::Script => "script",
        Method::NoDecisions => "no_decisions",
    }
}

pub fn rows(job: &Job) -> impl Iterator<Item = PlayerRow> {
    job.scenarios
        .iter()
        .flat_map(|scenario| scenario.players.iter().map(|player| row(&scenario.name, player)))
}

/// Begins a command's tables, and writes `players.csv` beside them if some team plays by a policy.
pub fn begin_output(to: &Destination, mut headings: Vec<Heading>, job: &Job) -> Result<Output, Error> {
    headings.extend(job.has_policies.then(PlayerRow::heading));
    let mut output = Output::begin(to, headings, &[])?;
    rows(job).try_for_each(|row| output.add_row(row))?;
    Ok(output)
}
