//! Formulas over a group: `where`, `sum`, `pick`, `lowest` and `highest`.

use skirmish_base::limits;
use skirmish_ir::{Draw, Purpose, Ty, Val};
use skirmish_lang::diagnostic::Site;
use skirmish_lang::rules::*;

use super::scope::Scope;
use crate::lower::Emit;
use crate::lower::context::Lower;
use crate::lower::emitter::group::{Group, MOST_UNROLLED, Unit};
use crate::lower::emitter::places::Places;

/// The most terms in a formula that is written out for each member.
const MOST_SIMPLE_TERMS: usize = 16;

impl Lower<'_> {
    /// Whether a formula is short, and can neither draw nor fail. Such a one may be evaluated more often
    /// than the rules say, or less.
    pub fn is_simple(&self, expr: &Expr) -> bool {
        self.simple_terms(expr).is_some_and(|terms| terms <= MOST_SIMPLE_TERMS)
    }

    fn simple_terms(&self, expr: &Expr) -> Option<usize> {
        let parts: &[Expr] = match expr {
            Expr::Number(_)
            | Expr::Param(_)
            | Expr::Var(_)
            | Expr::Local(_)
            | Expr::Word(_)
            | Expr::NoUnit
            | Expr::Place(_) => &[],
            Expr::Field(_, Field::Stat(id)) if self.has_computed_modifiers(*id) => return None,
            Expr::Field(_, Field::HpRatio) if self.has_computed_modifiers(MAX_HP) => return None,
            Expr::Field(_, Field::WalkLeft) => return None,
            Expr::OfCell(of, CellField::Fixed(_) | CellField::Status(_))
            | Expr::Negate(of)
            | Expr::Not(of)
            | Expr::Field(of, _)
            | Expr::Tagged(of, _) => std::slice::from_ref(of),
            Expr::OnMap(MapFunction::Distance, both)
            | Expr::And(both)
            | Expr::Or(both)
            | Expr::Compare(_, both) => &both[..],
            _ => return None,
        };
        parts.iter().map(|part| self.simple_terms(part)).sum::<Option<usize>>().map(|terms| terms + 1)
    }

    /// A loop inside a loop counts as steps, since nesting multiplies.
    fn looped_over(&self, group: &Expr, site: &Site, scope: &Scope) -> Group {
        let group = self.members_of(group, scope);
        if scope.it.is_some() {
            self.spend_steps(self.size_of(&group), site);
        }
        group
    }

    /// Runs `body` with each member and the value of a formula for it.
    fn each_value(&self, group: &Group, expr: &Expr, scope: &Scope, body: impl Fn(Unit, Val)) {
        let visit = |member| body(member, self.number(expr, &scope.with_it(member)));
        if self.is_simple(expr) {
            self.unroll(group, visit)
        } else {
            self.for_each(group, |member, _| visit(member))
        }
    }

    pub(super) fn those_where(&self, [group, condition]: &[Expr; 2], site: &Site, scope: &Scope) -> Group {
        let group = self.looped_over(group, site, scope);
        let test = |member| self.test(condition, &scope.with_it(member));
        if self.is_simple(condition) { self.filter(&group, test) } else { self.filter_members(&group, test) }
    }

    pub fn sum(&self, [group, term]: &[Expr; 2], site: &Site, scope: &Scope) -> Val {
        let group = self.looped_over(group, site, scope);
        let total = self.var(0.0);
        self.each_value(&group, term, scope, |_, value| self.set(total, self.add(self.get(total), value)));
        self.finite(self.get(total), site)
    }

    /// The group must not be empty.
    pub fn draw_member(&self, group: &Group) -> Unit {
        if group.single.is_some() || group.possible.len() <= 1 {
            return self.first(group);
        }
        let size = self.size_of(group);
        let drawn = self.value_when(self.lt(1, size), self.first(group).index, || {
            self.nth(group, self.draw(Draw::Below(size))).index
        });
        Unit::among(drawn, group.possible)
    }

    /// Returns the unit at the place that `choose` gives if the condition holds, and else `none`.
    fn choose_when(
        &self,
        condition: Val,
        possible: Places,
        site: &Site,
        choose: impl FnOnce() -> Val,
    ) -> Unit {
        let chosen = Unit::among(
            self.value_when(condition, self.none_index, choose),
            possible | Places::one(self.none_index),
        );
        self.trace(Emit::UnitSelected { site: site.clone(), unit: chosen });
        chosen
    }

    pub(super) fn extreme(
        &self,
        highest: bool,
        [group, key]: &[Expr; 2],
        site: &Site,
        scope: &Scope,
    ) -> Unit {
        let group = self.looped_over(group, site, scope);
        let tied = if self.is_simple(key) && group.single.is_none() {
            let key_of = |unit| self.number(key, &scope.with_it(unit));
            let best = self.best_of(highest, &group, key_of);
            self.filter(&group, |unit| self.eq(key_of(unit), best))
        } else {
            self.leaders(highest, &group, key, scope)
        };
        self.choose_when(self.any(&group), group.possible, site, || self.draw_member(&tied).index)
    }

    /// The key may be evaluated for others than the members. A branch on the best unit's fate often follows, so a few keys
    /// are compared in pairs, which gives the answer sooner than a chain.
    fn best_of(&self, highest: bool, group: &Group, key_of: impl Fn(Unit) -> Val) -> Val {
        let better = |a: Val, b: Val| if highest { self.max(a, b) } else { self.min(a, b) };
        let of_first = key_of(self.first(group));
        if !(2..=MOST_UNROLLED).contains(&group.possible.len()) {
            let best = self.var(of_first);
            self.unroll(group, |unit| self.set(best, better(self.get(best), key_of(unit))));
            return self.get(best);
        }
        let or_first = |unit| self.select(self.contains(group, unit), key_of(unit), of_first);
        let mut keys = Vec::from_iter(group.possible.iter().skip(1).map(Unit::at).map(or_first));
        keys.push(of_first);
        while keys.len() > 1 {
            keys = keys.chunks(2).map(|pair| better(pair[0], pair[pair.len() - 1])).collect();
        }
        keys[0]
    }

    /// Those who tie for the best key, which is evaluated once for each member.
    pub fn leaders(&self, highest: bool, group: &Group, key: &Expr, scope: &Scope) -> Group {
        let best = self.var(0.0);
        let tied = self.empty_group_var(group.possible);
        self.each_value(group, key, scope, |member, value| {
            let best_so_far = self.get(best);
            let tied_so_far = self.get_group(&tied);
            let newcomer = self.singleton(member);
            let is_better = if highest { self.lt(best_so_far, value) } else { self.lt(value, best_so_far) };
            let leads = self.or(is_better, self.not(self.any(&tied_so_far)));
            let ties = self.eq(value, best_so_far);
            self.set(best, self.select(leads, value, best_so_far));
            self.set_group(
                &tied,
                &self.group(group.possible, |at| {
                    let earlier = tied_so_far.words[at];
                    let newcomer = newcomer.words[at];
                    self.select(leads, newcomer, self.select(ties, self.or(earlier, newcomer), earlier))
                }),
            );
        });
        self.get_group(&tied)
    }

    /// A weight below 0 is 0, and a total of them stays finite.
    pub fn weight(&self, value: Val) -> Val {
        self.min(self.max(value, 0.0), limits::SUMMED_VALUE)
    }

    pub fn pick(&self, group: &Expr, weight: Option<&Expr>, site: &Site, scope: &Scope) -> Unit {
        let Some(weight) = weight else {
            let group = self.members_of(group, scope);
            return self
                .choose_when(self.any(&group), group.possible, site, || self.draw_member(&group).index);
        };
        self.pick_by_weight(self.looped_over(group, site, scope), weight, site, scope)
    }

    /// Returns `none` if no weight is above 0.
    pub fn pick_by_weight(&self, group: Group, weight: &Expr, site: &Site, scope: &Scope) -> Unit {
        let weigh = |member| self.weight(self.number(weight, &scope.with_it(member)));
        let choose = |total: Val, draw: &dyn Fn() -> Val| {
            self.choose_when(self.lt(0.0, total), group.possible, site, || {
                self.value_when(self.lt(1, self.size_of(&group)), self.first(&group).index, draw)
            })
        };
        let places: Vec<_> = group.possible.iter().collect();
        if self.is_simple(weight) && group.possible.len() <= MOST_UNROLLED {
            let units = places.iter().copied().map(Unit::at);
            let weights: Vec<_> =
                units.map(|unit| self.select(self.contains(&group, unit), weigh(unit), 0.0)).collect();
            let total = weights.iter().fold(Val::Num(0.0), |total, weight| self.add(total, *weight));
            return choose(total, &|| self.listed_place(&places, self.draw(Draw::Choose(weights.clone()))));
        }
        let weights = self.array("weights", Purpose::Scratch, Ty::Num, self.unit_count);
        let total = self.var(0.0);
        self.unroll(&self.fixed(group.possible), |unit| self.store(weights, unit.index, 0.0));
        self.for_each(&group, |member, _| {
            let weight = weigh(member);
            self.store(weights, member.index, weight);
            self.set(total, self.add(self.get(total), weight));
        });
        choose(self.get(total), &|| {
            if group.possible.len() > MOST_UNROLLED {
                return self.draw(Draw::ChooseFrom(weights));
            }
            let listed = places.iter().map(|place| self.load(weights, *place)).collect();
            self.listed_place(&places, self.draw(Draw::Choose(listed)))
        })
    }

    fn listed_place(&self, places: &[usize], position: Val) -> Val {
        match places.windows(2).all(|pair| pair[0] + 1 == pair[1]) {
            true => self.add(position, places[0]),
            false => self.look_up(&places.iter().copied().map(Val::from).collect::<Vec<_>>(), position),
        }
    }
}
