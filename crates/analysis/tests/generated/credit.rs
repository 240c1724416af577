//! Every point of hp that a unit loses is credited once in `damage.csv`.

use std::collections::HashMap;

use rayon::prelude::*;
use skirmish_analysis::figures::DAMAGE;

use super::*;

#[test]
fn the_damage_rows_of_a_target_add_up_to_the_damage_that_it_took() {
    let compared = |seed: u64| {
        let text = generate::scenario(seed);
        let (rules, _) = load(&text, &[]);
        let plan = Plan::new(&rules);
        let compiled = compile(&rules, &tallying(), EngineChoice::Interpreter);
        let Ok(results) = compiled.run(&plan.measures, Request::first(4, seed), &Silent) else { return 0 };
        let mut credited = HashMap::new();
        let mut taken = Vec::new();
        for row in plan.fill(&results) {
            for (name, _, cell) in row.named_cells() {
                let target = (row.stage.clone(), row.keys[row.keys.len().saturating_sub(2)..].to_vec());
                let value = cell.figure().map_or(0.0, |estimate| estimate.value());
                if row.report.name == DAMAGE.name {
                    *credited.entry(target).or_insert(0.0) += value;
                } else if name.ends_with(".damage_taken") {
                    taken.push((target, value));
                }
            }
        }
        for (target, taken) in &taken {
            let credited = credited.remove(target).unwrap_or(0.0);
            assert!(
                (credited - taken).abs() <= 1e-9 * taken.max(1.0),
                "{text}\nscenario {seed}: {target:?} took {taken}, and {credited} was credited"
            );
        }
        assert!(credited.is_empty(), "scenario {seed}: {credited:?}");
        taken.iter().filter(|(_, taken)| *taken > 0.0).count()
    };
    let count = long::choose(12, 48);
    assert!(on_threads(2, || (0..count).into_par_iter().map(compared).sum::<usize>()) > count as usize);
}
