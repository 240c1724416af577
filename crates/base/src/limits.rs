//! Every limit on a scenario. `docs/format.md` states them, and each refusal names its own.

pub const FILE_BYTES: u64 = 4_000_000;
pub const BYTES_OF_ALL_FILES: u64 = 12_000_000;
pub const INCLUDED_FILES: usize = 200;
pub const LIKE_DEPTH: usize = 100;
/// A key with those of the tables around it, as in `units.orc.hp`.
pub const PATH_BYTES: usize = 500;
/// By `Node::size`, with sheets, `like`, patterns and each stage written out.
pub const VALUES: usize = 3_000_000;
/// In each list of `[rules]`: events, phases, outcomes and tags.
pub const DECLARED_NAMES: usize = 1_000;
pub const VARIANTS: usize = 1_000;
/// A scenario is checked no further, and no more names are searched for a slip.
pub const PROBLEMS: usize = 200;
pub const FORMULA_TOKENS: usize = 10_000;
pub const NESTING: usize = 64;
/// The size of all formulas and scripts together, with each call of a function written out.
pub const EXPANDED_TERMS: usize = 1_000_000;
pub const EXPANDED_DEPTH: usize = 2_000;
/// Of a battle's program, in which each unit has its own copy of some formulas.
pub const OPERATIONS: usize = 2_000_000;
/// A larger program is interpreted, since compiling it would take gigabytes.
pub const NATIVE_OPERATIONS: usize = 300_000;
pub const UNITS: usize = 256;
/// Moves and choices that one unit may try in a decision, each counted as often as it is listed.
pub const ENTRIES: usize = 5_000;
pub const DICE: u64 = 10_000;
pub const KEPT_DICE: u64 = 100;
pub const DIE_SIDES: f64 = 1e9;
/// The ends of `rand`, so that every whole number between them is a double.
pub const RAND_END: f64 = 1e15;
pub const ROUNDS: f64 = 1e6;
/// A larger count, duration or cooldown is cut to this, which no battle outlasts.
pub const COUNT: f64 = 1e12;
/// Hp, weights and metrics, so that their totals and squares stay finite.
pub const TOTALLED: f64 = 1e100;
/// Loop steps, rerolls and trigger firings in one battle. A fuzzer would spend all its time on the way there.
pub const STEPS: i64 = if cfg!(fuzzing) { 3_000 } else { 10_000_000 };
/// A round times out past this many turns, or `TURNS_PER_UNIT` for each unit if that is more. A player's
/// futures cost its square, which a fuzzer would take for a hang.
pub const TURNS_PER_ROUND: usize = if cfg!(fuzzing) { 40 } else { 1_000 };
pub const TURNS_PER_UNIT: usize = 20;
pub const TRIGGER_DEPTH: i64 = 1_000;
/// Deeper than this, a firing or an act takes a step for each unit in the battle.
pub const SHALLOW_DEPTH: i64 = 8;
pub const ROLLOUTS: f64 = 1e5;
pub const STAGES: usize = 200;
pub const CAMPAIGN_BATTLES: f64 = 1e5;
pub const BATTLES: u64 = 1_000_000_000_000_000;
pub const SHARDS: u64 = 100_000;
pub const SWEEP_POINTS: usize = 100_000;
pub const SHEET_ROWS: usize = 20_000;
pub const SHEET_COLUMNS: usize = 500;
/// Up to the last one in each row that is not empty.
pub const SHEET_CELLS: usize = 1_000_000;
/// A workbook's contents, unpacked.
pub const WORKBOOK_BYTES: u64 = 100_000_000;
/// The sheets of a workbook, where none is named.
pub const SEARCHED_TABS: usize = 100;
/// Kinds of unit, times the moves and statuses of each that can deal damage. Past it, `damage.csv` has a row
/// for each team of targets, and not for each unit.
pub const DAMAGE_ROWS: usize = 200_000;
pub const ENCOUNTERS: usize = 5_000;
pub const ENTRANTS: usize = 200;
/// What `solve` may hold unless it is told otherwise, and the most that it can be told.
pub const SOLVING_MEGABYTES: usize = 512;
pub const MOST_SOLVING_MEGABYTES: usize = 16_384;
/// So that a fight with few states and endless work also gets its answer.
pub const SOLVING_OPERATIONS_PER_MEGABYTE: u64 = 8_000_000;
/// One round may take the share of that work which would leave enough for so many rounds.
pub const SOLVING_ROUNDS_AHEAD: u64 = 8;
/// After this much work, `solve` cuts off each branch that is less likely than the next limit.
pub const SOLVING_OPERATIONS_UNCUT: u64 = 100_000_000;
pub const SOLVING_LEAST_PROBABILITY: f64 = 1e-16;
pub const THREADS: usize = 1_024;
/// Stack for any thread that reads or plays a scenario: the limits above bound its depth.
pub const STACK_BYTES: usize = 64 << 20;
/// The part of it that rules within rules may take. It fits twice, for a player's future on top of its battle.
pub const NESTED_BYTES: usize = 24_000_000;
