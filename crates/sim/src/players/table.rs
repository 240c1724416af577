//! An exact policy: what to pick in each situation that a player can tell apart.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use skirmish_ir::engine::exact::Interner;
use skirmish_lang::rules::{PlaceId, Rules};

use crate::lower::{Observed, Pick, Prompt};

/// In a key, this byte comes before the bits of a value that is not a smaller whole number.
const LONG_VALUE: u8 = u8::MAX;

impl Prompt {
    /// Writes the key of a situation: all that is observed but the round, and then the options.
    pub fn write_key(&self, key: &mut Vec<u8>) {
        key.clear();
        let values = self
            .values
            .iter()
            .enumerate()
            .map(|(at, value)| if at == Observed::ROUND { 0.0 } else { *value });
        let options = self
            .options
            .iter()
            .flat_map(|pick| [pick.code() as usize - 1, pick.target.map_or(0, |place| place.index() + 1)]);
        for value in
            [self.unit.index() as f64].into_iter().chain(values).chain(options.map(|index| index as f64))
        {
            if value == f64::from(value as u8) && (value as u8) < LONG_VALUE {
                key.push(value as u8);
            } else {
                key.push(LONG_VALUE);
                key.extend(value.to_le_bytes());
            }
        }
    }

    /// The inverse of `write_key`, for a program that observes so many values.
    pub fn read_key(&mut self, mut key: &[u8], observed: usize) {
        let mut numbers = std::iter::from_fn(|| match *key.split_off_first()? {
            LONG_VALUE => Some(f64::from_le_bytes(*key.split_off(..8)?.as_array()?)),
            byte => Some(f64::from(byte)),
        });
        self.unit = PlaceId::new(numbers.next().unwrap_or(0.0) as usize);
        self.is_controlled = true;
        self.values.clear();
        self.values.extend(numbers.by_ref().take(observed));
        self.options.clear();
        while let Some((id, target)) = numbers.next().zip(numbers.next()) {
            self.options
                .push(Pick::from_code(id as u64 + 1, (target as usize).checked_sub(1).map(PlaceId::new)));
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Strategy {
    /// The position of the option to pick.
    Pure(u32),
    /// An index into `StageTable::mixes`.
    Mixed(u32),
}

/// A battle's number in its campaign, from 1, and a round of that battle.
pub type Time = (u32, u32);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct StageTable {
    /// The names behind the numbers in its keys, as `signature` lists them.
    pub signature: Vec<String>,
    #[serde(serialize_with = "write_keys", deserialize_with = "read_keys")]
    pub keys: Interner<u8>,
    /// For each key, where its changes end.
    pub change_ends: Vec<u32>,
    /// For each key in turn, from the latest time to the earliest: a strategy, and the last time at which it holds.
    pub changes: Vec<(Time, Strategy)>,
    /// The probability of each option.
    pub mixes: Vec<Vec<f64>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Table {
    pub stages: Vec<StageTable>,
    /// The battles that were solved, in rising order. Any other is played as the next of these is.
    pub battles: Vec<u32>,
}

fn write_keys<S: Serializer>(keys: &Interner<u8>, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq((0..keys.len()).map(|number| keys.get(number)))
}

fn read_keys<'de, D: Deserializer<'de>>(from: D) -> Result<Interner<u8>, D::Error> {
    let mut keys = Interner::default();
    Vec::<Vec<u8>>::deserialize(from)?.iter().for_each(|key| _ = keys.intern(key));
    Ok(keys)
}

/// Lists what a stage's keys depend on. A table serves only a program with the same list.
pub fn signature(rules: &Rules, observed: &[Observed]) -> Vec<String> {
    let moves = rules.moves.iter().map(|definition| definition.name.clone());
    let of_feature = |observed: &Observed| {
        [observed.name(rules)].into_iter().chain(observed.value_names(rules).unwrap_or_default())
    };
    moves.chain(observed.iter().flat_map(of_feature)).collect()
}

impl Table {
    /// Returns whether a table that has been read from a file can be used.
    pub fn is_valid(&self) -> bool {
        self.stages.iter().all(|stage| {
            let has_mix = |(_, strategy): &(Time, Strategy)| !matches!(strategy, Strategy::Mixed(mix) if *mix as usize >= stage.mixes.len());
            stage.change_ends.len() == stage.keys.len()
                && stage.change_ends.is_sorted()
                && stage.change_ends.last().is_none_or(|end| *end as usize == stage.changes.len())
                && stage.changes.iter().all(has_mix)
        })
    }

    /// Returns the strategy for a key of a stage, or `None` if best play never comes there.
    pub fn strategy(&self, stage: usize, key: usize, (battle, round): Time) -> Option<Strategy> {
        let StageTable { change_ends, changes, .. } = &self.stages[stage];
        let battle = *self.battles.get(self.battles.partition_point(|solved| *solved < battle))?;
        let changes = &changes
            [key.checked_sub(1).map_or(0, |before| change_ends[before] as usize)..change_ends[key] as usize];
        let holding = changes.partition_point(|(last, _)| *last >= (battle, round));
        changes.get(holding.saturating_sub(1)).map(|(_, strategy)| *strategy)
    }
}
