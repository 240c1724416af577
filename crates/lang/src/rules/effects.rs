//! The calls that change a battle.

use super::calls::Usage;
use super::checker::{Checker, Definition, Fact, unknown};
use super::formula::Checked;
use super::names::{Global, find, is_scope_word};
use super::scope::{Binding, Moment, Scope};
use super::*;
use crate::diagnostic::{Site, suggest};
use crate::script::{self, Call, ExprKind};

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Damage,
    Heal,
    Revive,
    Apply,
    Remove,
    SetCooldown,
    Emit,
    Act,
    Enter,
    Leave,
    Become,
    Say,
    Finish,
    Campaign,
}

/// With the options that it takes.
type Form = (Action, Usage, &'static [&'static str]);

pub const EFFECTS: [(&str, Form); 16] = [
    ("damage", (Action::Damage, Usage(2, 2, "damage(target, 3)"), &["from", "raw", "tags"])),
    ("heal", (Action::Heal, Usage(2, 2, "heal(self, 3)"), &[])),
    ("revive", (Action::Revive, Usage(2, 2, "revive(target, 5)"), &[])),
    ("apply", (Action::Apply, Usage(2, 3, "apply(target, STATUS, duration)"), &["stacks"])),
    ("remove", (Action::Remove, Usage(2, 2, "remove(target, STATUS)"), &["from"])),
    ("set_cooldown", (Action::SetCooldown, Usage(3, 3, "set_cooldown(self, MOVE, 2)"), &[])),
    ("emit", (Action::Emit, Usage(2, 3, "emit(self, EVENT, amount)"), &[])),
    ("act", (Action::Act, Usage(2, 2, "act(self, MOVE)"), &["at", "free"])),
    ("enter", (Action::Enter, Usage(1, 1, "enter(front(bench))"), &[])),
    ("leave", (Action::Leave, Usage(1, 1, "leave(self)"), &[])),
    ("become", (Action::Become, Usage(2, 2, "become(self, UNIT)"), &[])),
    ("say", (Action::Say, Usage(1, 1, "say('text')"), &[])),
    ("finish", (Action::Finish, Usage(1, 1, "finish(TEAM)"), &[])),
    ("go", (Action::Campaign, Usage(1, 1, "go(STAGE)"), &[])),
    ("save", (Action::Campaign, Usage(1, 1, "save(SLOT)"), &[])),
    ("load", (Action::Campaign, Usage(1, 1, "load(SLOT)"), &[])),
];

fn option<'c>(call: &'c Call, name: &str) -> Option<&'c script::Expr> {
    call.options.iter().find(|(option, _)| option.text == name).map(|(_, value)| value)
}

impl Checker<'_> {
    pub fn effect_value(&mut self, call: &Call, scope: &Scope) -> Checked {
        let (name, site) = (call.function.text.as_str(), scope.at(&call.at));
        if !scope.in_script {
            let message = format!("`{name}` changes the battle, and here only a formula can stand");
            return self.refuse(&site, message, "move it to a script, such as `do` or `after`");
        }
        if !matches!(name, "damage" | "emit" | "act") {
            return self.refuse(&site, format!("`{name}` has no value"), "put it on a line of its own");
        }
        match self.effect(call, scope) {
            Some(Statement::Effect(effect)) => (Expr::Effect(effect), Type::Number),
            _ => unknown(),
        }
    }

    pub fn effect(&mut self, call: &Call, scope: &Scope) -> Option<Statement> {
        let (action, Usage(fewest, most, example), options) = find(&EFFECTS, &call.function.text)?;
        if !self.fits(call, fewest..=most, options, example, scope) {
            return None;
        }
        let arguments = &call.arguments[..];
        match (action, &arguments[0].kind) {
            (Action::Say, ExprKind::Text(text)) => return Some(Statement::Say(text.clone())),
            (Action::Say, _) => {
                self.error(
                    &scope.at(&arguments[0].at),
                    "`say` takes text in quotes",
                    format!("write {example}"),
                );
                return None;
            }
            (Action::Finish, _) if scope.moment == Moment::Battle && !scope.anywhere => {
                return self.outcome_named(&arguments[0], scope).map(Statement::Finish);
            }
            (Action::Finish | Action::Campaign, _) => return self.campaign_step(call, scope),
            _ => {}
        }
        let (on, holds) = self.expr(&arguments[0], scope);
        let is_field = holds == Type::Team && matches!(action, Action::Apply | Action::Remove);
        let on =
            if is_field { on } else { self.coerce((on, holds), Type::Group, &scope.at(&arguments[0].at)) };
        let own = matches!(on, Expr::Word(Word::Me));
        let unit_option =
            |checker: &mut Self, name| option(call, name).map(|unit| checker.typed(unit, Type::Unit, scope));
        let number_or = |checker: &mut Self, syntax: Option<&script::Expr>, default| {
            syntax.map_or(Expr::Number(default), |syntax| checker.number(syntax, scope))
        };
        let verb = match action {
            Action::Damage => Verb::Damage {
                amount: self.hp_amount(&arguments[1], scope),
                from: unit_option(self, "from"),
                raw: number_or(self, option(call, "raw"), 0.0),
                cause: option(call, "tags").and_then(|tags| self.listed_cause(tags, scope)),
            },
            Action::Heal => Verb::Heal(self.hp_amount(&arguments[1], scope)),
            Action::Revive => Verb::Revive(self.hp_amount(&arguments[1], scope)),
            Action::Apply => {
                let duration = arguments.get(2).map(|duration| self.number(duration, scope));
                let stacks = number_or(self, option(call, "stacks"), 1.0);
                let status = self.applied(call, duration.as_ref(), own, is_field, scope)?;
                Verb::Apply { status, duration, stacks }
            }
            Action::Remove => Verb::Remove {
                from: unit_option(self, "from"),
                statuses: self.removed(&arguments[1], scope)?,
            },
            Action::SetCooldown => {
                let turns = self.number(&arguments[2], scope);
                let (name, site) = self.bare_name(&arguments[1], scope)?;
                let limiter = self.cooldown_named(&name, &site)?;
                self.note(Fact::SetsCooldown(limiter));
                Verb::SetCooldown(limiter, turns)
            }
            Action::Emit => {
                let amount = number_or(self, arguments.get(2), 0.0);
                Verb::Emit(self.own_event(&arguments[1], scope)?, amount)
            }
            Action::Act if scope.moment != Moment::Battle => {
                self.error(
                    &scope.at(&call.at),
                    "no unit can `act` between battles",
                    "use heal(…), damage(…) or an assignment",
                );
                return None;
            }
            Action::Act => Verb::Act {
                at: unit_option(self, "at"),
                free: option(call, "free").is_some_and(|free| self.is_free(free, scope)),
                what: self.acted(&arguments[1], own, scope)?,
            },
            Action::Enter => Verb::Enter,
            Action::Leave => Verb::Leave,
            Action::Become => Verb::Become(self.likeness(&arguments[1], own, scope)),
            Action::Say | Action::Finish | Action::Campaign => return None,
        };
        Some(self.effect_on(on, verb, scope.at(&call.at)))
    }

    pub fn effect_on(&mut self, on: Expr, verb: Verb, site: Site) -> Statement {
        let raised: &[Event] = match &verb {
            Verb::Damage { .. } => &Event::OF_DAMAGE,
            Verb::Heal(_) => &[Event::Healed],
            Verb::Apply { .. } => &[Event::Applying],
            Verb::Remove { .. } | Verb::Become(_) => &[Event::Removed],
            Verb::Emit(id, _) => &[Event::Own(*id)],
            Verb::Enter => &[Event::Entered],
            Verb::Revive(_) | Verb::SetCooldown(..) | Verb::Leave | Verb::Act { .. } => &[],
        };
        self.uses().facts.extend(raised.iter().copied().map(Fact::Raises));
        Statement::Effect(Box::new(Effect { on, verb, site }))
    }

    pub fn hp_amount(&mut self, syntax: &script::Expr, scope: &Scope) -> Expr {
        self.suspect_range(syntax, scope);
        self.suspect_pool(syntax, scope);
        if let ExprKind::Percent(share) = syntax.kind {
            let percent = skirmish_base::number::short_text(share * 100.0);
            let message =
                format!("a bare {percent}% is {} of one hp", skirmish_base::number::short_text(share));
            self.error(
                &scope.at(&syntax.at),
                message,
                format!("say of what, as in {percent}% * target.max_hp"),
            );
        }
        self.number(syntax, scope)
    }

    fn listed_cause(&mut self, syntax: &script::Expr, scope: &Scope) -> Option<CauseId> {
        let ExprKind::Names(tags) = &syntax.kind else {
            self.error(&scope.at(&syntax.at), "`tags` takes a list of names", "write tags = [fire]");
            return None;
        };
        let tags: Tags = tags.iter().map(|tag| self.unaliased(&tag.text, scope).to_owned()).collect();
        self.listed_tags.extend(tags.iter().cloned());
        Some(self.cause(tags))
    }

    fn applied(
        &mut self,
        call: &Call,
        duration: Option<&Expr>,
        own: bool,
        is_field: bool,
        scope: &Scope,
    ) -> Option<StatusId> {
        let (name, site) = self.bare_name(&call.arguments[1], scope)?;
        let (status, node) = (self.status_named(&name, &site)?, self.node("statuses", &name));
        self.gives(own, Definition::Status(status));
        if is_field {
            self.note(Fact::AppliesField(status));
        }
        if duration.is_none() && node.get("duration").is_none() {
            self.note(Fact::AppliesEndless(status));
        }
        if let Some(stacks) = option(call, "stacks").filter(|_| node.get("max_stacks").is_none()) {
            self.error(
                &scope.at(&stacks.at),
                format!("`{name}` does not stack"),
                "give the status a `max_stacks`",
            );
        }
        let constant = duration.and_then(|duration| self.value_of(duration)).filter(|_| !is_field);
        self.constant_applies.extend(constant.map(|turns| (status, turns, scope.at(&call.at))));
        Some(status)
    }

    /// Every status that has this name or tag.
    fn removed(&mut self, syntax: &script::Expr, scope: &Scope) -> Option<Vec<StatusId>> {
        let (tag, site) = self.bare_name(syntax, scope)?;
        let statuses = || self.root.entries("statuses");
        let tagged = statuses().enumerate().filter(|(_, (name, node))| node.tags(name).any(|own| own == tag));
        let tagged: Vec<_> = tagged.map(|(id, _)| id).collect();
        if tagged.is_empty() && !self.declared_tags.contains(&tag) {
            let known: std::collections::BTreeSet<_> =
                statuses().flat_map(|(name, node)| node.tags(name)).collect();
            let remedy = suggest(&tag, known, "name a status, or a tag that one has");
            self.error(&site, format!("no status has the name or tag `{tag}`"), remedy);
        }
        Some(tagged)
    }

    fn own_event(&mut self, syntax: &script::Expr, scope: &Scope) -> Option<usize> {
        let (name, site) = self.bare_name(syntax, scope)?;
        let own = &self.rules.own_events;
        let found = own.iter().position(|event| *event == name);
        if found.is_none() {
            let message = match Event::all(&self.rules).any(|(known, _)| known == name) {
                true => format!("only the battle fires `{name}`"),
                false => format!("there is no event `{name}`"),
            };
            let remedy = suggest(
                &name,
                own.iter().map(String::as_str),
                "declare an event of your own in `rules.events`",
            );
            self.error(&site, message, remedy);
        }
        found
    }

    fn is_free(&mut self, syntax: &script::Expr, scope: &Scope) -> bool {
        let free = self.number(syntax, &Scope { site: scope.site.clone(), ..Scope::params() });
        self.evaluate_at_load(&free).is_some_and(|free| free != 0.0)
    }

    fn acted(&mut self, syntax: &script::Expr, own: bool, scope: &Scope) -> Option<Acted> {
        let entry = match &syntax.kind {
            ExprKind::Name(name) if !matches!(scope.local(name), Some(Binding::Local(..))) => {
                let name = self.unaliased(name, scope);
                let is_value =
                    self.names.globals.get(name).is_some() || matches!(name, "move" | "incoming" | "no_move");
                match self.names.entries.get(name) {
                    None if is_value => None,
                    _ => Some(self.entry_named(name, &scope.at(&syntax.at))?),
                }
            }
            _ => None,
        };
        let (acted, definition) = match entry {
            Some(entry) => (Acted::Entry(entry), entry.into()),
            None => (Acted::Stored(self.typed(syntax, Type::Move, scope)), Definition::StoredMove),
        };
        self.gives(own, definition);
        self.note(Fact::Acts(definition));
        Some(acted)
    }

    fn likeness(&mut self, syntax: &script::Expr, own: bool, scope: &Scope) -> Likeness {
        let kind = match &syntax.kind {
            ExprKind::Name(name)
                if scope.local(name).map_or(!is_scope_word(name), |own| matches!(own, Binding::Alias(_))) =>
            {
                let name = self.unaliased(name, scope);
                match self.names.globals.get(name) {
                    Some(Global::Kind(id)) => Some(id),
                    Some(_) => None,
                    None => {
                        let units = self.root.entries("units").map(|(name, _)| name);
                        let remedy = suggest(name, units, "define it under [units]");
                        self.absent(&scope.at(&syntax.at), format!("there is no unit `{name}`"), remedy);
                        return Likeness::Unit(Expr::Nobody);
                    }
                }
            }
            _ => None,
        };
        self.note(Fact::Becomes { own, kind });
        kind.map_or_else(|| Likeness::Unit(self.typed(syntax, Type::Unit, scope)), Likeness::Kind)
    }
}
