//! Cheap tricks: one move, or a short loop of moves, that wins without any thought. The candidates are what the best
//! player is seen to repeat. Each is then played blindly, and the script fills in whenever the next move is not legal.

use std::collections::BTreeMap;

use skirmish_ir::Exit;
use skirmish_lang::Error;
use skirmish_lang::rules::{MoveId, PlaceId, Section};
use skirmish_sim::lower::{Pick, PickKind};
use skirmish_sim::{CompiledScenario, Decision, Observer};

use super::{CLEAR_DIFFERENCE, Trials, lead};

const LONGEST_LOOP: usize = 3;
/// So many of the most repeated single moves are tried, and so many of the longer loops.
const MAX_TRIED: [usize; 2] = [16, 8];
/// A loop is a trick if it makes up this share of the way from the script's score to the best.
const SHARE_OF_GAIN: f64 = 0.5;

pub struct Trick {
    pub moves: Vec<String>,
    /// The same, with labels in place of names.
    pub shown: Vec<String>,
    pub score: f64,
    /// The share of the way from the script's score to the best player's that it makes up.
    pub share_of_gain: f64,
    /// Among the samples of best play that score highest, the one that repeats it longest.
    pub battle: u64,
}

/// Lists the moves that each unit of a team picks in each battle.
struct Listener<'a> {
    team: &'a str,
    battles: Vec<BTreeMap<PlaceId, Vec<MoveId>>>,
}

impl Observer for Listener<'_> {
    fn begin_battle(&mut self, _: usize) {
        self.battles.push(BTreeMap::new());
    }

    fn decide(&mut self, decision: &mut Decision) -> Result<Option<Pick>, Exit> {
        let pick = decision.own_pick()?;
        if let Some(picks) =
            self.battles.last_mut().filter(|_| decision.rules().teams[decision.team()].name == self.team)
        {
            picks
                .entry(decision.unit())
                .or_default()
                .extend(pick.filter(|pick| pick.kind == PickKind::Perform).and_then(|pick| pick.id));
        }
        Ok(pick)
    }
}

/// Has each unit of a team go round a loop. With an empty loop it simply follows the script.
struct Repeater<'a> {
    team: &'a str,
    moves: &'a [MoveId],
    /// How many moves of the loop each unit has made in this battle.
    made: BTreeMap<PlaceId, usize>,
}

impl Observer for Repeater<'_> {
    fn begin_battle(&mut self, _: usize) {
        self.made.clear();
    }

    fn decide(&mut self, decision: &mut Decision) -> Result<Option<Pick>, Exit> {
        if decision.rules().teams[decision.team()].name != self.team {
            return decision.own_pick();
        }
        let made = self.made.entry(decision.unit()).or_default();
        let next = self.moves.get(*made % self.moves.len().max(1));
        let (suggested, options) = (decision.suggestion(), decision.options());
        let legal = || {
            options
                .iter()
                .copied()
                .filter(|pick| pick.kind == PickKind::Perform && next.is_some() && pick.id.as_ref() == next)
        };
        let aimed_as_script =
            legal().find(|pick| suggested.is_some_and(|suggested| suggested.target == pick.target));
        let pick = aimed_as_script.or(legal().next());
        *made += usize::from(pick.is_some());
        Ok(pick.or(suggested).or(decision.any_option()))
    }
}

/// What best play shows of one loop.
#[derive(Default)]
struct Sighting {
    repeated_picks: usize,
    /// The score, the length of the run and the number of its best example.
    example: Option<(f64, usize, u64)>,
}

/// Calls `visit` with each loop in a unit's picks, starting at its first move by name, and the length of its run.
fn each_loop(picks: &[MoveId], mut visit: impl FnMut(Vec<MoveId>, usize)) {
    for period in 1..=LONGEST_LOOP.min(picks.len()) {
        let mut start = 0;
        for end in period..=picks.len() {
            if end < picks.len() && picks[end] == picks[end - period] {
                continue;
            }
            let moves = &picks[start..start + period];
            let is_loop = period == 1 || end - start >= 2 * period && moves.iter().any(|id| *id != moves[0]);
            let rotations = (0..period).map(|first| [&moves[first..], &moves[..first]].concat());
            rotations.min().filter(|_| is_loop).into_iter().for_each(|moves| visit(moves, end - start));
            start = end + 1 - period;
        }
    }
}

/// `plain` plays the very battles that `replay` does, which `suggesting` does not.
pub(super) fn find(
    trials: &Trials,
    plain: &CompiledScenario,
    suggesting: &CompiledScenario,
) -> Result<Vec<Trick>, Error> {
    let team = trials.team;
    let of_best = trials.play(plain, || Listener { team, battles: Vec::new() })?;
    let mut sightings: BTreeMap<Vec<MoveId>, Sighting> = BTreeMap::new();
    for (number, (score, listener)) in (1..).zip(&of_best) {
        for picks in listener.battles.iter().flat_map(BTreeMap::values) {
            each_loop(picks, |moves, length| {
                let sighting = sightings.entry(moves).or_default();
                sighting.repeated_picks += length;
                if sighting.example.is_none_or(|(top, longest, _)| (*score, length) > (top, longest)) {
                    sighting.example = Some((*score, length, number));
                }
            });
        }
    }
    let mut sightings = Vec::from_iter(sightings);
    sightings.sort_by_key(|(_, sighting)| std::cmp::Reverse(sighting.repeated_picks));
    let (singles, loops): (Vec<_>, Vec<_>) = sightings.into_iter().partition(|(moves, _)| moves.len() == 1);

    let repeat =
        |moves: &[MoveId]| trials.scores(suggesting, || Repeater { team, moves, made: BTreeMap::new() });
    let of_script = repeat(&[])?;
    let [best_gain, _] = lead(&Vec::from_iter(of_best.iter().map(|(score, _)| *score)), &of_script);
    let rules = trials.scenario.rules();
    let mut tricks = Vec::new();
    for (moves, sighting) in
        singles.into_iter().take(MAX_TRIED[0]).chain(loops.into_iter().take(MAX_TRIED[1]))
    {
        let scores = repeat(&moves)?;
        let [gain, error] = lead(&scores, &of_script);
        if gain > CLEAR_DIFFERENCE * error && best_gain > 0.0 && gain >= SHARE_OF_GAIN * best_gain {
            let moves = Vec::from_iter(moves.iter().map(|id| rules.moves[*id].name.clone()));
            tricks.push(Trick {
                shown: moves
                    .iter()
                    .map(|name| rules.labels.or_name(Section::Moves, name).to_owned())
                    .collect(),
                moves,
                score: scores.iter().sum::<f64>() / scores.len() as f64,
                share_of_gain: gain / best_gain,
                battle: sighting.example.map_or(1, |(.., number)| number),
            });
        }
    }
    tricks.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(tricks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_is_found_whichever_move_it_starts_with() {
        let mut loops = Vec::new();
        each_loop(&[2, 2, 1, 0, 1, 0, 1, 2].map(MoveId::new), |moves, length| {
            loops.push((Vec::from_iter(moves.iter().map(|id| id.index())), length))
        });
        assert_eq!(loops[0], (vec![2], 2));
        loops.retain(|(moves, _)| moves.len() > 1);
        assert_eq!(loops, [(vec![0, 1], 5)]);
    }
}
