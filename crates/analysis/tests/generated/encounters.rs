//! An encounter is compiled without the definitions that it cannot reach, which must change no figure.

use rayon::prelude::*;

use super::*;

#[test]
fn an_encounter_plays_the_same_with_only_what_it_reaches() {
    let is_smaller = |seed: u64| {
        let text = generate::scenario(seed);
        let overrides = [Override::Encounter(format!("e{}", seed % 2))];
        let [pruned, whole] = with_document(&text, |document| {
            Ok([Scenario::new(&document, &overrides, None)?, Scenario::whole(&document, &overrides, None)?])
        });
        let [a, b] = [&pruned, &whole].map(|scenario| {
            reports_on(EngineChoice::Interpreter, &scenario.stages, seed, 4)
                .unwrap_or_else(|fault| fault.problem.message)
        });
        let difference = a.lines().zip(b.lines()).find(|(a, b)| a != b);
        assert!(a == b, "{text}\nscenario {seed}: {difference:#?}");
        let units = |scenario: &Scenario| scenario.tree.get("units").unwrap().children().count();
        units(&pruned) < units(&whole)
    };
    let smaller: Vec<bool> =
        on_threads(2, || (0..long::choose(12, 48)).into_par_iter().map(is_smaller).collect());
    assert!(
        smaller.iter().filter(|is_smaller| **is_smaller).count() >= long::choose(1, 4),
        "too few lost a definition to test much"
    );
}
