//! Declares and checks the effects, which are the calls that change a battle. `EFFECTS` has one entry for
//! each.

use super::calls::Usage;
use super::campaign::StepKind;
use super::checker::{Checker, Definition, Fact, unknown};
use super::formula::Checked;
use super::names::{Global, is_scope_word};
use super::scope::{Binding, Moment, Scope};
use super::*;
use crate::diagnostic::{Site, suggest};
use crate::script::{self, Call, ExprKind};

/// Everything that the checker knows about one effect.
pub struct Declaration {
    pub name: &'static str,
    usage: Usage,
    /// The names of the arguments that are given as `name = value`.
    options: &'static [&'static str],
    form: Form,
}

enum Form {
    OnUnits(UnitEffect),
    /// A call that acts on no unit. The function checks it and returns its statement.
    Statement(fn(&mut Checker, &Call, &Scope) -> Option<Statement>),
}

/// An effect whose first argument is the unit or group that it acts on.
struct UnitEffect {
    /// Whether the first argument may also be a team or the battle.
    takes_team: bool,
    /// Whether a formula in a script may use its result.
    has_value: bool,
    /// Whether it may stand in a campaign's `next` and `on.start`.
    works_between_battles: bool,
    /// The built-in events that it can fire. The checker finds recursion among triggers from these.
    raises: &'static [Event],
    changes: Change,
    /// Checks the arguments after the first.
    check: fn(&mut Checker, &EffectCall) -> Option<Action>,
}

/// The state that an effect changes. A stage's `next` is warned of a change that the campaign does not keep.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Change {
    Hp,
    Kind,
    /// State that `keep` cannot list, with the words that name it in the warning.
    NeverKept(&'static str),
    /// No warning is given.
    Other,
}

pub static EFFECTS: &[Declaration] = &[
    Declaration {
        name: "damage",
        usage: Usage(2, 2, "damage(target, 3)"),
        options: &["from", "raw", "tags"],
        form: Form::OnUnits(UnitEffect {
            takes_team: false,
            has_value: true,
            works_between_battles: true,
            raises: &[
                Event::Dealing,
                Event::Taking,
                Event::Dealt,
                Event::Dying,
                Event::Died,
                Event::Removed,
                Event::Killed,
                Event::Damaged,
            ],
            changes: Change::Hp,
            check: |checker, call| {
                Some(Action::Damage {
                    amount: checker.hp_amount(call.argument(1), call.scope),
                    from: call.unit_option(checker, "from"),
                    raw: call.number_or(checker, call.option("raw"), 0.0),
                    cause: call.option("tags").and_then(|tags| checker.listed_cause(tags, call.scope)),
                })
            },
        }),
    },
    Declaration {
        name: "heal",
        usage: Usage(2, 2, "heal(self, 3)"),
        options: &[],
        form: Form::OnUnits(UnitEffect {
            takes_team: false,
            has_value: false,
            works_between_battles: true,
            raises: &[Event::Healed],
            changes: Change::Hp,
            check: |checker, call| Some(Action::Heal(checker.hp_amount(call.argument(1), call.scope))),
        }),
    },
    Declaration {
        name: "revive",
        usage: Usage(2, 2, "revive(target, 5)"),
        options: &[],
        form: Form::OnUnits(UnitEffect {
            takes_team: false,
            has_value: false,
            works_between_battles: true,
            raises: &[],
            changes: Change::Hp,
            check: |checker, call| Some(Action::Revive(checker.hp_amount(call.argument(1), call.scope))),
        }),
    },
    Declaration {
        name: "apply",
        usage: Usage(2, 3, "apply(target, STATUS, duration)"),
        options: &["stacks"],
        form: Form::OnUnits(UnitEffect {
            takes_team: true,
            has_value: false,
            works_between_battles: true,
            raises: &[Event::Applying],
            changes: Change::NeverKept("a status"),
            check: |checker, call| {
                let duration =
                    call.syntax.arguments.get(2).map(|duration| checker.number(duration, call.scope));
                let stacks = call.number_or(checker, call.option("stacks"), 1.0);
                let status = checker.applied(call, duration.as_ref())?;
                Some(Action::Apply { status, duration, stacks })
            },
        }),
    },
    Declaration {
        name: "remove",
        usage: Usage(2, 2, "remove(target, STATUS)"),
        options: &["from"],
        form: Form::OnUnits(UnitEffect {
            takes_team: true,
            has_value: false,
            works_between_battles: true,
            raises: &[Event::Removed],
            changes: Change::Other,
            check: |checker, call| {
                Some(Action::Remove {
                    from: call.unit_option(checker, "from"),
                    statuses: checker.removed(call.argument(1), call.scope)?,
                })
            },
        }),
    },
    Declaration {
        name: "set_cooldown",
        usage: Usage(3, 3, "set_cooldown(self, MOVE, 2)"),
        options: &[],
        form: Form::OnUnits(UnitEffect {
            takes_team: false,
            has_value: false,
            works_between_battles: true,
            raises: &[],
            changes: Change::NeverKept("a cooldown"),
            check: |checker, call| {
                let turns = checker.number(call.argument(2), call.scope);
                let (name, site) = checker.bare_name(call.argument(1), call.scope)?;
                let limiter = checker.cooldown_named(&name, &site)?;
                checker.note(Fact::SetsCooldown(limiter));
                Some(Action::SetCooldown(limiter, turns))
            },
        }),
    },
    Declaration {
        name: "emit",
        usage: Usage(2, 3, "emit(self, EVENT, amount)"),
        options: &[],
        form: Form::OnUnits(UnitEffect {
            takes_team: false,
            has_value: true,
            works_between_battles: true,
            raises: &[],
            changes: Change::Other,
            check: |checker, call| {
                let amount = call.number_or(checker, call.syntax.arguments.get(2), 0.0);
                let event = checker.custom_event(call.argument(1), call.scope)?;
                checker.note(Fact::Raises(Event::Custom(event)));
                Some(Action::Emit(event, amount))
            },
        }),
    },
    Declaration {
        name: "act",
        usage: Usage(2, 2, "act(self, MOVE)"),
        options: &["at", "free"],
        form: Form::OnUnits(UnitEffect {
            takes_team: false,
            has_value: true,
            works_between_battles: false,
            raises: &[],
            changes: Change::Other,
            check: |checker, call| {
                Some(Action::Act {
                    at: call.unit_option(checker, "at"),
                    free: call.option("free").is_some_and(|free| checker.is_free(free, call.scope)),
                    what: checker.acted(call.argument(1), call.is_on_self, call.scope)?,
                })
            },
        }),
    },
    Declaration {
        name: "enter",
        usage: Usage(1, 1, "enter(front(bench))"),
        options: &[],
        form: Form::OnUnits(UnitEffect {
            takes_team: false,
            has_value: false,
            works_between_battles: true,
            raises: &[Event::Entered],
            changes: Change::Other,
            check: |_, _| Some(Action::Enter),
        }),
    },
    Declaration {
        name: "leave",
        usage: Usage(1, 1, "leave(self)"),
        options: &[],
        form: Form::OnUnits(UnitEffect {
            takes_team: false,
            has_value: false,
            works_between_battles: true,
            raises: &[],
            changes: Change::Other,
            check: |_, _| Some(Action::Leave),
        }),
    },
    Declaration {
        name: "become",
        usage: Usage(2, 2, "become(self, UNIT)"),
        options: &[],
        form: Form::OnUnits(UnitEffect {
            takes_team: false,
            has_value: false,
            works_between_battles: true,
            raises: &[Event::Removed],
            changes: Change::Kind,
            check: |checker, call| {
                Some(Action::Become(checker.become_into(call.argument(1), call.is_on_self, call.scope)))
            },
        }),
    },
    Declaration {
        name: "say",
        usage: Usage(1, 1, SAY_EXAMPLE),
        options: &[],
        form: Form::Statement(|checker, call, scope| {
            let argument = &call.arguments[0];
            if let ExprKind::Text(text) = &argument.kind {
                return Some(Statement::Say(text.clone()));
            }
            checker.error(
                &scope.at(&argument.at),
                "`say` takes text in quotes",
                format!("write {SAY_EXAMPLE}"),
            );
            None
        }),
    },
    Declaration {
        name: "finish",
        usage: Usage(1, 1, "finish(TEAM)"),
        options: &[],
        form: Form::Statement(|checker, call, scope| {
            if scope.moment == Moment::Battle && !scope.is_context_unknown {
                checker.outcome_named(&call.arguments[0], scope).map(Statement::Finish)
            } else {
                checker.campaign_step(StepKind::Finish, call, scope)
            }
        }),
    },
    Declaration {
        name: "go",
        usage: Usage(1, 1, "go(STAGE)"),
        options: &[],
        form: Form::Statement(|checker, call, scope| checker.campaign_step(StepKind::Go, call, scope)),
    },
    Declaration {
        name: "save",
        usage: Usage(1, 1, "save(SLOT)"),
        options: &[],
        form: Form::Statement(|checker, call, scope| checker.campaign_step(StepKind::Save, call, scope)),
    },
    Declaration {
        name: "load",
        usage: Usage(1, 1, "load(SLOT)"),
        options: &[],
        form: Form::Statement(|checker, call, scope| checker.campaign_step(StepKind::Load, call, scope)),
    },
];

const SAY_EXAMPLE: &str = "say('text')";

pub fn named(name: &str) -> Option<&'static Declaration> {
    EFFECTS.iter().find(|effect| effect.name == name)
}

/// A call of a `UnitEffect` whose first argument, and number of arguments, have been checked.
struct EffectCall<'a> {
    syntax: &'a Call,
    scope: &'a Scope,
    is_on_self: bool,
    is_on_team: bool,
}

impl EffectCall<'_> {
    fn argument(&self, position: usize) -> &script::Expr {
        &self.syntax.arguments[position]
    }

    fn option(&self, name: &str) -> Option<&script::Expr> {
        self.syntax.options.iter().find(|(option, _)| option.text == name).map(|(_, value)| value)
    }

    fn unit_option(&self, checker: &mut Checker, name: &str) -> Option<Expr> {
        self.option(name).map(|unit| checker.typed(unit, Type::Unit, self.scope))
    }

    fn number_or(&self, checker: &mut Checker, syntax: Option<&script::Expr>, default: f64) -> Expr {
        syntax.map_or(Expr::Number(default), |syntax| checker.number(syntax, self.scope))
    }
}

impl Checker<'_> {
    /// Checks an effect that stands inside a formula.
    pub fn effect_value(&mut self, effect: &Declaration, call: &Call, scope: &Scope) -> Checked {
        let name = effect.name;
        let site = scope.at(&call.at);
        if !scope.in_script {
            let message = format!("`{name}` changes the battle, and here only a formula can stand");
            return self.refuse(&site, message, "move it to a script, such as `do` or `after`");
        }
        if !matches!(effect.form, Form::OnUnits(UnitEffect { has_value: true, .. })) {
            return self.refuse(&site, format!("`{name}` has no value"), "put it on a line of its own");
        }
        match self.effect(effect, call, scope) {
            Some(Statement::Effect(effect)) => (Expr::Effect(effect), Type::Number),
            _ => unknown(),
        }
    }

    pub fn effect(&mut self, declaration: &Declaration, call: &Call, scope: &Scope) -> Option<Statement> {
        let Usage(fewest, most, example) = declaration.usage;
        if !self.check_arguments(call, fewest..=most, declaration.options, example, scope) {
            return None;
        }
        let effect = match &declaration.form {
            Form::OnUnits(effect) => effect,
            Form::Statement(check) => return check(self, call, scope),
        };
        let first = &call.arguments[0];
        let (on, holds) = self.expr(first, scope);
        let is_on_team = holds == Type::Team && effect.takes_team;
        let on = if is_on_team { on } else { self.coerce((on, holds), Type::Group, &scope.at(&first.at)) };
        if !effect.works_between_battles && scope.moment != Moment::Battle {
            let message = format!("no unit can `{}` between battles", declaration.name);
            self.error(&scope.at(&call.at), message, "use heal(…), damage(…) or an assignment");
            return None;
        }
        let is_on_self = matches!(on, Expr::Word(Word::SelfUnit));
        let action = (effect.check)(self, &EffectCall { syntax: call, scope, is_on_self, is_on_team })?;
        Some(self.effect_on(effect, on, action, scope.at(&call.at)))
    }

    /// Returns the statement for a move's key such as `damage`, which runs the effect of that name on the target.
    pub fn effect_of_move(&mut self, key: &str, action: Action, site: Site) -> Statement {
        let Some(Declaration { form: Form::OnUnits(effect), .. }) = named(key) else {
            unreachable!("`{key}` is declared as an effect on units")
        };
        self.effect_on(effect, Expr::Word(Word::Target), action, site)
    }

    fn effect_on(&mut self, effect: &UnitEffect, on: Expr, action: Action, site: Site) -> Statement {
        self.uses().facts.extend(effect.raises.iter().copied().map(Fact::Raises));
        Statement::Effect(Box::new(Effect { on, action, site, changes: effect.changes }))
    }

    pub fn hp_amount(&mut self, syntax: &script::Expr, scope: &Scope) -> Expr {
        self.lint_range(syntax, scope);
        self.lint_dice_pool(syntax, scope);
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

    fn applied(&mut self, call: &EffectCall, duration: Option<&Expr>) -> Option<StatusId> {
        let EffectCall { syntax, scope, is_on_self, is_on_team } = *call;
        let (name, site) = self.bare_name(call.argument(1), scope)?;
        let status = self.status_named(&name, &site)?;
        let node = self.node("statuses", &name);
        self.grant(is_on_self, Definition::Status(status));
        if is_on_team {
            self.note(Fact::AppliesField(status));
        }
        if duration.is_none() && node.get("duration").is_none() {
            self.note(Fact::AppliesEndless(status));
        }
        if let Some(stacks) = call.option("stacks").filter(|_| node.get("max_stacks").is_none()) {
            self.error(
                &scope.at(&stacks.at),
                format!("`{name}` does not stack"),
                "give the status a `max_stacks`",
            );
        }
        let constant = duration.and_then(|duration| self.value_of(duration)).filter(|_| !is_on_team);
        self.constant_applies.extend(constant.map(|turns| (status, turns, scope.at(&syntax.at))));
        Some(status)
    }

    /// Returns every status that has the name or tag in `syntax`.
    fn removed(&mut self, syntax: &script::Expr, scope: &Scope) -> Option<Vec<StatusId>> {
        let (tag, site) = self.bare_name(syntax, scope)?;
        let statuses = || self.root.entries("statuses");
        let tagged =
            numbered(statuses()).filter(|(_, (name, node))| node.tags(name).any(|known| known == tag));
        let tagged: Vec<_> = tagged.map(|(id, _)| id).collect();
        if tagged.is_empty() && !self.declared_tags.contains(&tag) {
            let known: std::collections::BTreeSet<_> =
                statuses().flat_map(|(name, node)| node.tags(name)).collect();
            let remedy = suggest(&tag, known, "name a status, or a tag that one has");
            self.error(&site, format!("no status has the name or tag `{tag}`"), remedy);
        }
        Some(tagged)
    }

    fn custom_event(&mut self, syntax: &script::Expr, scope: &Scope) -> Option<usize> {
        let (name, site) = self.bare_name(syntax, scope)?;
        let declared = &self.rules.custom_events;
        let found = declared.iter().position(|event| *event == name);
        if found.is_none() {
            let message = match Event::all(&self.rules).any(|(known, _)| known == name) {
                true => format!("only the battle fires `{name}`"),
                false => format!("there is no event `{name}`"),
            };
            let remedy = suggest(
                &name,
                declared.iter().map(String::as_str),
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

    fn acted(&mut self, syntax: &script::Expr, is_on_self: bool, scope: &Scope) -> Option<ActedMove> {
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
            Some(entry) => (ActedMove::Entry(entry), entry.into()),
            None => (ActedMove::Stored(self.typed(syntax, Type::Move, scope)), Definition::StoredMove),
        };
        self.grant(is_on_self, definition);
        self.note(Fact::Acts(definition));
        Some(acted)
    }

    fn become_into(&mut self, syntax: &script::Expr, is_on_self: bool, scope: &Scope) -> BecomeInto {
        let kind = match &syntax.kind {
            ExprKind::Name(name)
                if scope
                    .local(name)
                    .map_or(!is_scope_word(name), |binding| matches!(binding, Binding::Alias(_))) =>
            {
                let name = self.unaliased(name, scope);
                match self.names.globals.get(name) {
                    Some(Global::Kind(id)) => Some(id),
                    Some(_) => None,
                    None => {
                        let units = self.root.entries("units").map(|(name, _)| name);
                        let remedy = suggest(name, units, "define it under [units]");
                        self.defer_error(&scope.at(&syntax.at), format!("there is no unit `{name}`"), remedy);
                        return BecomeInto::Unit(Expr::NoUnit);
                    }
                }
            }
            _ => None,
        };
        self.note(Fact::Becomes { is_on_self, kind });
        kind.map_or_else(|| BecomeInto::Unit(self.typed(syntax, Type::Unit, scope)), BecomeInto::Kind)
    }
}
