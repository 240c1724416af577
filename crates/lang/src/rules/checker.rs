//! The state of one check, and its record of what each definition uses.

use std::collections::{BTreeMap, BTreeSet};

use super::names::Names;
use super::tags::TagUse;
use super::*;
use crate::diagnostic::{Site, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Definition {
    /// Everything that is evaluated in every battle: `[rules]`, vars, metrics.
    Rules,
    Kind(KindId),
    Move(MoveId),
    Choice(ChoiceId),
    Limiter(LimiterId),
    Status(StatusId),
    Trigger(TriggerId),
    /// Any move that a stat or var can hold.
    StoredMove,
    /// A function on its own, checked for spelling.
    Uncalled,
}

impl From<Entry> for Definition {
    fn from(entry: Entry) -> Self {
        match entry {
            Entry::Move(id) => Definition::Move(id),
            Entry::Choice(id) => Definition::Choice(id),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fact {
    ReadsParam(ParamId),
    ReadsVar(VarId),
    ReadsStat(StatId),
    /// Without its modifiers.
    ReadsBase(StatId),
    NamesMove(MoveId),
    SetsCooldown(LimiterId),
    Raises(Event),
    /// `stop all`, `cancel` or `skip_round`.
    EndsEvent,
    /// `act`, which can lead to any event.
    Acts(Definition),
    /// The kind, unless it is taken from a unit in the battle.
    Becomes {
        own: bool,
        kind: Option<KindId>,
    },
    AppliesEndless(StatusId),
    AppliesField(StatusId),
}

#[derive(Default)]
pub struct Uses {
    /// What it gives to the unit that has it.
    pub own: BTreeSet<Definition>,
    /// What it may give to any unit.
    pub anyone: BTreeSet<Definition>,
    pub facts: BTreeSet<Fact>,
    /// Errors only if the battle can reach it: indices into `Checker::absences`.
    pub absences: Vec<usize>,
    /// Where a trigger first reads `applier`.
    pub applier: Option<Site>,
    /// Where a move first uses what only `act` provides.
    pub needs_act: Option<(Site, &'static str)>,
}

pub struct Checker<'a> {
    pub root: &'a Node,
    pub problems: &'a mut Vec<Diagnostic>,
    pub rules: Rules,
    pub names: Names<'a>,
    pub current: Definition,
    pub uses: BTreeMap<Definition, Uses>,
    pub reached: BTreeSet<Definition>,
    pub absences: Vec<Diagnostic>,
    pub tag_uses: Vec<TagUse>,
    /// `rules.tags`: those that nothing need bear, so that a library can test for them.
    pub declared_tags: Vec<String>,
    /// Those that stand in some list of tags.
    pub listed_tags: Tags,
    /// The stats that each modifier reads, by the stat that it modifies.
    pub modifier_reads: BTreeMap<StatId, Vec<(StatId, Site)>>,
    /// Each `apply` with a constant duration.
    pub constant_applies: Vec<(StatusId, f64, Site)>,
    /// The `on.EVENT` scripts of units, so that all that inherit one share its code.
    pub shared_scripts: BTreeMap<Span, TriggerId>,
    pub open_params: Vec<ParamId>,
    pub known_params: BTreeSet<ParamId>,
    pub open_functions: Vec<String>,
    pub called_functions: BTreeSet<String>,
    /// What the stages checked so far have brought in.
    pub campaign: Campaign,
    pub steps: Vec<(Step, Site)>,
    pub locals: usize,
    pub terms: usize,
    pub depth: usize,
}

impl<'a> Checker<'a> {
    pub fn new(root: &'a Node, problems: &'a mut Vec<Diagnostic>) -> Self {
        Checker {
            root,
            problems,
            rules: Rules::default(),
            names: Names::default(),
            current: Definition::Rules,
            uses: BTreeMap::new(),
            reached: BTreeSet::new(),
            absences: Vec::new(),
            tag_uses: Vec::new(),
            declared_tags: Vec::new(),
            listed_tags: Tags::new(),
            modifier_reads: BTreeMap::new(),
            constant_applies: Vec::new(),
            shared_scripts: BTreeMap::new(),
            open_params: Vec::new(),
            known_params: BTreeSet::new(),
            open_functions: Vec::new(),
            called_functions: BTreeSet::new(),
            campaign: Campaign::default(),
            steps: Vec::new(),
            locals: 0,
            terms: 0,
            depth: 0,
        }
    }

    pub fn error(&mut self, site: &Site, message: impl Into<String>, remedy: impl Into<String>) {
        self.problems.push(Diagnostic::error(site, message, remedy));
    }

    /// Each further error could cost a search of all names, and would not be shown.
    pub fn has_errors_enough(&self) -> bool {
        self.problems.len() > skirmish_base::limits::PROBLEMS
            && self.problems.last().is_some_and(Diagnostic::is_error)
    }

    pub fn warn(&mut self, site: &Site, message: impl Into<String>, remedy: impl Into<String>) {
        self.problems.push(Diagnostic::warning(site, message, remedy));
    }

    /// Reports an error, and gives a formula that stands in for the faulty one.
    pub fn refuse(
        &mut self,
        site: &Site,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> (Expr, Type) {
        self.error(site, message, remedy);
        unknown()
    }

    /// An error that counts only if the battle can reach the current definition.
    pub fn absent(&mut self, site: &Site, message: String, remedy: String) -> (Expr, Type) {
        let index = self.absences.len();
        self.absences.push(Diagnostic::error(site, message, remedy));
        self.uses().absences.push(index);
        (Expr::Nobody, Type::Absent(index))
    }

    pub fn uses(&mut self) -> &mut Uses {
        self.uses.entry(self.current).or_default()
    }

    pub fn note(&mut self, fact: Fact) {
        self.uses().facts.insert(fact);
    }

    /// Records that the current definition gives `given` to its own unit, or else to any.
    pub fn gives(&mut self, own: bool, given: Definition) {
        let uses = self.uses();
        if own { &mut uses.own } else { &mut uses.anyone }.insert(given);
    }

    pub fn within<T>(&mut self, definition: Definition, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.current, definition);
        let checked = check(self);
        self.current = outer;
        checked
    }

    pub fn new_local(&mut self) -> LocalId {
        self.locals += 1;
        self.locals
    }

    /// The node of a named definition.
    pub fn node(&self, section: &str, name: &str) -> &'a Node {
        self.root.get(section).and_then(|table| table.get(name)).unwrap_or(self.root)
    }
}

/// Not a constant, so that no slip is found in what is computed from it.
pub fn unknown() -> (Expr, Type) {
    (Expr::Nobody, Type::Unknown)
}
