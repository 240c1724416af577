//! Kinds of scenario that are hard on an interval, each with any number of members.

use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::{generate, solver};

/// One scenario to calibrate on. Each has a param `knob` of 3, which changes the fight.
pub struct Case {
    pub text: String,
    pub filter: Option<&'static str>,
    pub battles: u64,
}

/// A family's name, and a function that makes a member from a seed. It returns `None` if that seed's scenario
/// is not of the family.
pub type Family = (&'static str, fn(u64) -> Option<Case>);

pub const FAMILIES: [Family; 7] = [
    ("Solved", |seed| case(solver::small(seed, 2), 1_000)),
    ("Any", |seed| case(generated(seed, false)?, 1_000)),
    ("Players", |seed| case(generated(seed, true)?, 300)),
    ("`--where`", filtered),
    ("Rare stages", rare_stages),
    ("Heavy tails", heavy_tails),
    ("Huge or close", huge_or_close),
];

fn case(text: String, battles: u64) -> Option<Case> {
    Some(Case { text, filter: None, battles })
}

fn picker(seed: u64) -> impl FnMut(&[&'static str]) -> &'static str {
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(seed);
    move |options| options[(rng.next_u64() % options.len() as u64) as usize]
}

/// Generates a scenario, and keeps it only if its teams are small, since finding the truth takes a long run.
fn generated(seed: u64, has_player: bool) -> Option<String> {
    let text = generate::scenario(seed);
    let is_small = text.lines().filter(|line| line.starts_with("units = ")).all(|line| line.len() < 80);
    (is_small && text.contains("player.") == has_player).then_some(text)
}

fn filtered(seed: u64) -> Option<Case> {
    let text = generated(seed, false).filter(|text| !text.contains("[campaign]"))?;
    let filter = picker(seed)(&["mod(turns, 3) == 0", "mod(floor(vars), 6) == 1", "not won(t0)"]);
    Some(Case { text, filter: Some(filter), battles: 3_000 })
}

fn duel(hp: &str, damage: &str, definitions: &str) -> String {
    format!(
        r#"
params.knob = 3
teams = [{{ name = "left", units = ["ann"] }}, {{ name = "right", units = ["bob"] }}]
units.ann = {{ hp = "{hp}", moves = ["hit", "guard"] }}
units.bob = {{ hp = "{hp}", moves = ["jab"] }}
moves.hit = {{ accuracy = "80%", weight = "knob", damage = "{damage}" }}
moves.guard = {{ target = "self", cooldown = 1, heal = "d3" }}
moves.jab.damage = "d6"
{definitions}"#
    )
}

/// Makes a campaign whose battles are correlated: a level is rolled once and kept, and may also decide how
/// many battles there are.
fn rare_stages(seed: u64) -> Option<Case> {
    let mut pick = picker(seed);
    let entry_chance = pick(&["3%", "10%", "40%"]);
    let floors = pick(&["20", "4 * level", "if(level == 1, 30, 2)", "d8"]);
    let definitions = format!(
        r#"
vars.level = "d6"
metrics = {{ left_over = "ann.hp + level / 3", is_weak = "level < 3" }}
campaign = {{ start = "town", keep = ["level"], vars.depth = 0, metrics.floors = "depth" }}
stages.town.next = "if chance({entry_chance}) {{ go(dungeon) }}; finish(home)"
stages.dungeon.next = "depth += 1; if depth < {floors} {{ go(dungeon) }}; go(boss)"
stages.boss.next = "if won(left) {{ finish(cleared) }}; if chance(15%) {{ finish(quit) }}; go(boss)"
"#
    );
    let filter = Some(pick(&["", "", "floors > 0"])).filter(|text| !text.is_empty());
    Some(Case { text: duel("12", "level + d2", &definitions), filter, battles: 2_000 })
}

/// Makes a fight with rare jackpots, each expected from 4 to 40 times in a run. No interval can allow for one
/// that is never seen.
fn heavy_tails(seed: u64) -> Option<Case> {
    let mut pick = picker(seed);
    let odds = pick(&["0.002", "0.005", "0.02"]);
    let prize = pick(&["100", "10000", "-500"]);
    let definitions = format!(
        r#"
[metrics]
loot = "d6 + if(chance({odds}), {prize} * knob, 0)"
growth = "pow(2, 4d6 / {})"
streak = "pow(d2!, 2)"
pareto = "pow(uniform(0.000001, 1), -0.4)"
"#,
        pick(&["2", "3"])
    );
    let definitions = format!("rules.max_rounds = 4\n{definitions}");
    case(duel("5000", &format!("d6 + if(chance({odds} / 2), 1000, 0)"), &definitions), 2_000)
}

fn huge_or_close(seed: u64) -> Option<Case> {
    let mut pick = picker(seed);
    let size = pick(&["1254900", "1e10", "1e12"]);
    let step = pick(&["100", "1e4", "1e8"]);
    let definitions = format!(
        r#"
rules.max_rounds = 3
[metrics]
left_over = "bob.hp"
gold = "{size} + d100"
close = "100.4 + d3 / {step}"
smooth = "{size} + uniform(0, 10)"
tiny = "uniform(0, knob) / 1e9"
"#
    );
    case(duel(size, pick(&["d20", "uniform(1, 9)"]), &definitions), 6_000)
}
