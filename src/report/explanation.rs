//! What `explain` found.

use maud::{Markup, html};
use skirmish_analysis::explain::{Effect, Explanation, Kind, NEGLIGIBLE};
use skirmish_stats::{ALPHA, Estimate};

use super::comparison::change_of;
use super::page::{self, charts};
use super::table::{Field, Heading};
use super::text::*;

const MOST_NAMED: usize = 12;
const GROUPS: [(&str, &[Kind]); 3] = [
    ("A step in each number", &[Kind::Param, Kind::Stat, Kind::Odds]),
    ("Without each move, trigger and status", &[Kind::Move, Kind::Trigger, Kind::Status]),
    ("Going first", &[Kind::Order]),
];

pub fn heading() -> Heading {
    Heading::new(
        "effects",
        "scenario figure kind name change effect significant before after difference difference_low difference_high never_used label",
    )
}

pub fn fields(scenario: &str, effect: &Effect) -> Vec<Field> {
    let Effect { perturbation, contrast, .. } = effect;
    let texts = [
        scenario,
        &contrast.figure,
        perturbation.kind.name(),
        &perturbation.name,
        &perturbation.change.replace('→', "to").replace('×', "times"),
    ]
    .map(Field::text);
    let sides = contrast.sides.map(|side| Field::of(side.map(Estimate::value), contrast.is_rate));
    let difference = Field::with_ends(
        Some(contrast.change()),
        contrast.difference.and_then(|own| own.interval(ALPHA)),
        contrast.is_rate,
    );
    [
        &texts[..],
        &[Field::of(Some(effect.worth()), contrast.is_rate), Field::Flag(contrast.is_significant)],
        &sides,
        &difference,
        &[Field::Flag(effect.is_unused), Field::text(&perturbation.label)],
    ]
    .concat()
}

/// The effects that are not noise, with the two steps of a number together, the largest first.
fn tornado<'a>(explanation: &'a Explanation, kinds: &[Kind]) -> Vec<Vec<&'a Effect>> {
    let mut pairs: Vec<Vec<&Effect>> = Vec::new();
    for effect in explanation
        .effects
        .iter()
        .filter(|effect| effect.contrast.is_significant && kinds.contains(&effect.perturbation.kind))
    {
        match pairs.iter_mut().find(|pair| {
            (pair[0].perturbation.kind, &pair[0].perturbation.name)
                == (effect.perturbation.kind, &effect.perturbation.name)
        }) {
            Some(pair) => pair.push(effect),
            None => pairs.push(vec![effect]),
        }
    }
    pairs
}

fn label(effect: &Effect) -> String {
    if effect.perturbation.change == "banned" {
        format!("{} {}", effect.perturbation.kind.name().to_owned(), effect.perturbation.shown())
    } else {
        format!("{} {}", effect.perturbation.shown(), effect.perturbation.change)
    }
}

fn some_of(mut names: Vec<String>) -> String {
    let rest = names.len().saturating_sub(MOST_NAMED);
    names.truncate(MOST_NAMED);
    listed(names.into_iter().chain((rest > 0).then(|| format!("{rest} more"))))
}

fn sentences(explanation: &Explanation) -> Vec<String> {
    let Explanation { figure: name, is_rate, base, effects, .. } = explanation;
    let amount = |effect: &Effect| {
        if *is_rate { points(effect.worth().abs()) } else { few_digits(effect.worth().abs()) }
    };
    let way = |effect: &Effect| {
        format!("{} it by {}", if effect.worth() > 0.0 { "raises" } else { "lowers" }, amount(effect))
    };
    let [number, rule, order] =
        GROUPS.map(|(_, kinds)| effects.iter().find(|effect| kinds.contains(&effect.perturbation.kind)));
    let mut sentences = vec![format!(
        "The {} is {}.",
        figure_words(name),
        charts::Bar::with_interval(String::new(), *base, *is_rate).text
    )];
    let mut tell =
        |effect: Option<&Effect>, said: &dyn Fn(&Effect) -> String, otherwise: &str| {
            sentences.extend(effect.map(|effect| {
                if effect.contrast.is_significant { said(effect) } else { otherwise.to_owned() }
            }));
        };
    tell(
        number,
        &|effect| format!("The step that matters most is {}, which {}.", label(effect), way(effect)),
        "No step in a number moves it beyond noise.",
    );
    tell(
        rule,
        &|effect| format!("The rule that matters most is the {}: a ban {}.", label(effect), way(effect)),
        "No ban moves it beyond noise.",
    );
    tell(
        order,
        &|effect| {
            format!("For {}, going first rather than last {}.", effect.perturbation.shown(), way(effect))
        },
        "Going first is worth nothing beyond noise.",
    );
    for (effect, (outcome, [with, without])) in
        effects.iter().filter_map(|effect| Some((effect, effect.needed_for.as_ref()?))).take(MOST_NAMED)
    {
        let shown = effect.perturbation.shown();
        let (team, own) = shown.split_once('.').unwrap_or_default();
        let how = if without.value() == 0.0 { "cannot" } else { "can hardly" };
        sentences.push(format!(
            "The team {team} {how} win without {own}: the {} falls from {} to {}.",
            figure_words(outcome),
            percent(with.value(), 1),
            percent(without.value(), 1)
        ));
    }
    let idle = Vec::from_iter(
        effects
            .iter()
            .filter(|effect| {
                effect.perturbation.kind == Kind::Move && effect.is_negligible() && !effect.is_unused
            })
            .map(|effect| effect.perturbation.shown()),
    );
    let bound = if *is_rate { points(NEGLIGIBLE) } else { percent(NEGLIGIBLE, 0) };
    sentences.extend((!idle.is_empty()).then(|| {
        format!("Moves that do not matter, since a ban changes it by less than {bound}: {}.", some_of(idle))
    }));
    let unused = Vec::from_iter(effects.iter().filter(|effect| effect.is_unused).map(label));
    sentences.extend((!unused.is_empty()).then(|| {
        format!("Never used in these battles, so a ban says nothing of their worth: {}.", some_of(unused))
    }));
    sentences
}

/// What the charts leave out.
fn remarks(explanation: &Explanation) -> Vec<String> {
    let mut quiet = Vec::from_iter(
        explanation
            .effects
            .iter()
            .filter(|effect| effect.perturbation.kind != Kind::Order && !effect.is_unused)
            .map(|effect| &effect.perturbation),
    );
    quiet.retain(|perturbation| {
        explanation
            .effects
            .iter()
            .all(|effect| effect.perturbation.name != perturbation.name || !effect.contrast.is_significant)
    });
    let mut seen = std::collections::HashSet::new();
    quiet.retain(|perturbation| seen.insert(&perturbation.name));
    let none = (!quiet.is_empty()).then(|| {
        format!(
            "No effect beyond noise: {}.",
            some_of(quiet.iter().map(|perturbation| perturbation.shown()).collect())
        )
    });
    let skipped = (!explanation.skipped.is_empty()).then(|| {
        format!(
            "Not measured, since the scenario does not allow it or the figure is then empty: {}.",
            some_of(explanation.skipped.clone())
        )
    });
    none.into_iter().chain(skipped).collect()
}

pub fn render(explanation: &Explanation, width: usize) -> String {
    let mut text: String = sentences(explanation).iter().map(|sentence| wrapped(sentence, width)).collect();
    let (half, most) = (width / 10, explanation.effects.first().map_or(0.0, |effect| effect.worth().abs()));
    let line = |effect: &&Effect| {
        let length = "█".repeat(((effect.worth().abs() / most * half as f64).round() as usize).max(1));
        let (down, up) = if effect.worth() < 0.0 { (length.as_str(), "") } else { ("", length.as_str()) };
        vec![
            shortened(&sanitized(&label(effect)), 44),
            format!("{NOTABLE}{}{NOTABLE:#}│{BAR}{}{BAR:#}", right(down, half), padded(up, half)),
            change_of(&effect.contrast),
        ]
    };
    for (title, kinds) in GROUPS {
        let pairs = tornado(explanation, kinds);
        let lines: Vec<_> = pairs.iter().take(8).flatten().map(line).collect();
        text.extend(
            (!lines.is_empty()).then(|| format!("\n{BOLD}{title}{BOLD:#}\n{}", aligned(&lines, &[], width))),
        );
        text.extend(more(pairs.len(), 8, "effects").map(|more| more + "\n"));
    }
    text + &remarks(explanation)
        .iter()
        .map(|remark| format!("\n{}", wrapped(remark, width)))
        .collect::<String>()
}

pub fn section(explanation: &Explanation) -> Markup {
    let bar = |effect: &&Effect| charts::Bar {
        label: label(effect),
        value: effect.worth(),
        ends: effect.contrast.difference.and_then(|own| own.interval(ALPHA)),
        text: change_of(&effect.contrast),
    };
    let caption = format!(
        "The change in {}, with 95% intervals; each on the same {}",
        explanation.figure,
        plural(explanation.battles, "battle")
    );
    html! {
        @for sentence in sentences(explanation) { p.answer { (sentence) } }
        @for (title, kinds) in GROUPS {
            @let bars = Vec::from_iter(tornado(explanation, kinds).iter().take(40).flatten().map(bar));
            @if !bars.is_empty() { (page::card(title, &caption, charts::bars(&bars, None), true)) }
        }
        (page::notes(&remarks(explanation)))
    }
}
