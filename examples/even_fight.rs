//! Finds the hp at which the knight of `first_duel` wins half his fights, and says what else that changes.
//!
//! Run it from the top of the repository: `cargo run --release --example even_fight`.

use skirmish::{Error, Knob, Options, Scenario};

const WIN_RATE: &str = "win_rates.heroes.rate";

fn main() -> Result<(), Error> {
    let duel = Scenario::load("scenarios/first_duel.toml")?;
    let options = Options::new().battles(20_000);

    let values = 20..=35;
    let sweep = duel.sweep(&[Knob::new("knight_hp", values.clone())], &options)?;
    let mut best = (f64::INFINITY, 0);
    for (hp, point) in values.zip(sweep.points()) {
        let rate = point.figure(WIN_RATE)?.value;
        println!("{hp} hp  {:5.1}%", rate * 100.0);
        if (rate - 0.5).abs() < best.0 {
            best = ((rate - 0.5).abs(), hp);
        }
    }

    let (_, hp) = best;
    println!("\nThe fight is most even at {hp} hp.\n");
    println!("{}", duel.compare(&duel.set("knight_hp", hp), &options)?);
    Ok(())
}
