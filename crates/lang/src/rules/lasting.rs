//! Changes in a stage's `next` that no later battle sees.

use super::*;

/// What the change is, and the entry of `keep` that would carry it. Nothing for one that is carried.
fn lost(statement: &Statement, kept: &[Kept], rules: &Rules) -> Option<(&'static str, Option<String>)> {
    let unless = |is_it: &dyn Fn(&Kept) -> bool, what, key: &str| {
        (!kept.iter().any(is_it)).then(|| (what, Some(format!("TEAM.{key}"))))
    };
    match statement {
        Statement::Assign(Expr::Field(_, Field::Stat(id)), ..) => unless(
            &|own| matches!(own, Kept::Stat(_, stat) if stat == id),
            "this stat",
            &rules.stats[*id].name,
        ),
        Statement::Effect(effect) => match effect.verb {
            Verb::Damage { .. } | Verb::Heal(_) | Verb::Revive(_) => {
                unless(&|own| matches!(own, Kept::Hp(_)), "hp", "hp")
            }
            Verb::Become(_) => unless(&|own| matches!(own, Kept::Kind(_)), "a unit's kind", "kind"),
            Verb::Apply { .. } => Some(("a status", None)),
            Verb::SetCooldown(..) => Some(("a cooldown", None)),
            _ => None,
        },
        _ => None,
    }
}

/// A function may serve battles too, so what it does is not looked into.
pub fn warnings(script: &Script, kept: &[Kept], rules: &Rules) -> Vec<Diagnostic> {
    let of_statement = |statement: &Statement| {
        let site = match statement {
            Statement::If(_, then, otherwise) => {
                return [then, otherwise].map(|inner| warnings(inner, kept, rules)).concat();
            }
            Statement::For(_, _, inner, _) | Statement::Repeat(_, inner, _) => {
                return warnings(inner, kept, rules);
            }
            Statement::Assign(.., site) => site,
            Statement::Effect(effect) => &effect.site,
            _ => return Vec::new(),
        };
        Vec::from_iter(lost(statement, kept, rules).map(|(what, entry)| {
            let remedy = entry.map_or(
                "keep a stat that stands for it, and act on that at `battle_start`".into(),
                |entry| format!("add \"{entry}\" to the campaign's `keep`"),
            );
            Diagnostic::warning(
                site,
                format!("{what} is not kept, so the next battle will not see this change"),
                remedy,
            )
        }))
    };
    script.iter().flat_map(of_statement).collect()
}
