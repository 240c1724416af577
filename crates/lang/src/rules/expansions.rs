//! Checks a function's body once for all the calls that are alike, so that a library's functions cost little however
//! many definitions call them.

use std::collections::HashMap;
use std::sync::Arc;

use skirmish_base::limits;

use super::checker::{Checker, Uses};
use super::scope::{Binding, Scope};
use super::*;
use crate::diagnostic::Site;

#[derive(Clone)]
pub enum Body {
    Value(Arc<Expr>, Type),
    Script(Arc<Script>),
}

/// A function's body as it was checked, with all that checking it recorded.
struct Expansion {
    body: Body,
    /// The local for each argument that is a value.
    locals: Vec<LocalId>,
    uses: Uses,
    terms: usize,
    height: usize,
}

/// The key is a function's name, and the scope of its body, with no site and no ids.
#[derive(Default)]
pub struct Expansions(HashMap<(String, Scope), Expansion>);

impl Checker<'_> {
    /// Returns the body of a function in a scope whose locals are its arguments, and the id that each value among those
    /// has in that body.
    pub fn expansion(
        &mut self,
        name: &str,
        mut scope: Scope,
        check: impl FnOnce(&mut Self, &Scope) -> Body,
    ) -> (Body, Vec<LocalId>) {
        scope.site = Site::default();
        let key = (name.to_owned(), scope.clone());
        if let Some(known) = self.expansions.0.get(&key)
            && self.terms + known.terms < limits::EXPANDED_TERMS
            && self.depth + known.height <= limits::EXPANDED_DEPTH
        {
            self.terms += known.terms;
            self.deepest = self.deepest.max(self.depth + known.height);
            self.uses.entry(self.current).or_default().add(&known.uses);
            return (known.body.clone(), known.locals.clone());
        }
        let mut locals = Vec::new();
        for (_, binding) in &mut scope.locals {
            if let Binding::Local(id, _) = binding {
                *id = self.new_local();
                locals.push(*id);
            }
        }
        let earlier_uses = std::mem::take(self.uses());
        let earlier_deepest = std::mem::replace(&mut self.deepest, self.depth);
        let [earlier_terms, earlier_problems] = [self.terms, self.problems.len()];
        let body = check(self, &scope);
        let uses = std::mem::replace(self.uses(), earlier_uses);
        self.uses().add(&uses);
        let height = self.deepest - self.depth;
        self.deepest = self.deepest.max(earlier_deepest);
        // A problem names the call that it came from, so each call must find it anew.
        if self.problems.len() == earlier_problems && uses.deferred_errors.is_empty() {
            let terms = self.terms - earlier_terms;
            self.expansions
                .0
                .insert(key, Expansion { body: body.clone(), locals: locals.clone(), uses, terms, height });
        }
        (body, locals)
    }
}
