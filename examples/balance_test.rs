//! A game's own tests, which fail when a change to its numbers upsets a fight.
//!
//! In a game this file would be `tests/balance.rs`, and `game` would be the game's crate. Here it is run with
//! `cargo test --example balance_test`. Every number is made up.

#![cfg(test)]

use skirmish::{Error, Options, Scenario};

mod game {
    pub const HERO_HP: u32 = 40;
    pub const HERO_ATTACK: u32 = 4;
    pub const OGRE_HP: u32 = 45;
    pub const POTIONS: u32 = 1;
}

/// The rules of the fight, and the bands that the designers want it to stay in.
const OGRE_FIGHT: &str = r#"
name = "ogre_fight"
teams = [{ name = "heroes", units = ["hero"] }, { name = "monsters", units = ["ogre"] }]
params.potions = 0

units.hero = { hp = 1, stats.attack = 0, moves = ["sword", "potion"] }
units.ogre = { hp = 1, moves = ["club"] }
moves.sword = { accuracy = "85%", damage = "d8 + self.attack" }
moves.potion = { wants = "self.hp_ratio < 35%", priority = 1, uses = "potions", heal = 20 }
moves.club = { accuracy = "65%", damage = "2d10" }

[expect]
"win_rates.heroes.rate" = [0.6, 0.8]
"metrics.rounds.mean" = [5, 9]
"#;

/// The numbers come from the game's own constants, so the two cannot drift apart.
fn ogre_fight() -> Result<Scenario, Error> {
    Ok(Scenario::from_toml(OGRE_FIGHT)?
        .set("units.hero.hp", game::HERO_HP)
        .set("units.hero.stats.attack", game::HERO_ATTACK)
        .set("units.ogre.hp", game::OGRE_HP)
        .set("potions", game::POTIONS))
}

#[test]
fn the_ogre_is_hard_but_fair() -> Result<(), Error> {
    let check = ogre_fight()?.check(&Options::new())?;
    assert!(check.passed(), "{check}");
    Ok(())
}

#[test]
fn a_potion_is_worth_carrying() -> Result<(), Error> {
    let with_potions = ogre_fight()?;
    let comparison =
        with_potions.compare(&with_potions.set("potions", 0), &Options::new().battles(10_000))?;
    let wins = comparison.difference("win_rates.heroes.rate")?;
    assert!(wins.is_significant && wins.after < wins.before, "{comparison}");
    Ok(())
}
