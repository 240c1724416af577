//! A file's encounters side by side: a line for each, and the difficulty curve.

use maud::{Markup, html};
use skirmish_analysis::difficulty::Difficulty;
use skirmish_analysis::job::Job;
use skirmish_base::number::grouped;
use skirmish_stats::Estimate;

use super::page::charts::{self, Mark, Series};
use super::page::{card, notes};
use super::table::{Field, Heading};
use super::text::*;

const LONGEST_NAME: usize = 28;
const MOST_SPIKES_NAMED: usize = 8;
/// A terminal narrower than the first has no room for the bars, and than the second for the intervals.
const ROOM_FOR_BARS: usize = 96;
const ROOM_FOR_INTERVALS: usize = 78;
/// Fewer timeouts than this are left to `win_rates.csv`.
const NOTABLE_TIMEOUTS: f64 = 0.005;

pub fn heading() -> Heading {
    Heading::new(
        "encounters",
        "scenario encounter team battles win_rate win_rate_low win_rate_high rounds rounds_low rounds_high \
         hp_at_start hp_at_start_low hp_at_start_high hp_at_end hp_at_end_low hp_at_end_high spike label",
    )
}

pub fn fields(job: &Job, own: &Difficulty) -> Vec<Field> {
    let subject = &job.scenarios[own.point];
    let names = [&subject.name, subject.encounter.as_deref().unwrap_or(""), &own.team].map(Field::text);
    let battles = if own.battles > 0 { Field::Count(own.battles.into()) } else { Field::Empty };
    let means = [own.rounds, own.hp[0], own.hp[1]].map(|mean| Field::estimate(mean, false));
    let last = [Field::Flag(own.is_spike), Field::text(&own.label)];
    [&names[..], &[battles], &Field::estimate(own.win_rate, true), &means.concat(), &last].concat()
}

fn shown(job: &Job, own: &Difficulty) -> String {
    let name = job.scenarios[own.point].encounter.as_deref().unwrap_or("");
    sanitized(if own.label.is_empty() { name } else { &own.label })
}

fn extent(job: &Job, list: &[Difficulty]) -> String {
    let battles = list.iter().map(|own| own.battles);
    let count = plural(list.len() as u64, "encounter");
    let kept = job.filter.as_ref().map_or(String::new(), |filter| format!(" where {filter}"));
    match (battles.clone().min().unwrap_or(0), battles.max().unwrap_or(0)) {
        (_, 0) if job.filter.is_none() => format!("{count}, with exact odds"),
        (least, most) if least == most => {
            format!("{count} of {}{kept}, seed {}", plural(most, "battle"), job.seed)
        }
        (least, most) => {
            format!("{count} of {} to {}{kept}, seed {}", grouped(least), plural(most, "battle"), job.seed)
        }
    }
}

fn remark(own: &Difficulty) -> String {
    let timeouts =
        (own.timeout_rate >= NOTABLE_TIMEOUTS).then(|| format!("{} time out", percent(own.timeout_rate, 0)));
    Vec::from_iter(own.is_spike.then(|| "spike".to_owned()).into_iter().chain(timeouts)).join(", ")
}

/// The win rate, its interval, the rounds and the hp left.
fn figures(own: &Difficulty) -> [String; 4] {
    [
        own.win_rate.map(|rate| percent(rate.value(), 1)),
        own.win_rate.map(|rate| interval(rate, true)),
        own.rounds.map(|rounds| format!("{:.1}", rounds.value())),
        own.hp_left().map(|share| percent(share, 0)),
    ]
    .map(Option::unwrap_or_default)
}

fn header(list: &[Difficulty]) -> [String; 4] {
    let is_one_team = list.iter().all(|own| own.team == list[0].team);
    let team = if is_one_team { &list[0].team_shown } else { "first team" };
    let has = |column: usize| list.iter().any(|own| !figures(own)[column].is_empty());
    let if_any = |column: usize, title: &str| if has(column) { title.to_owned() } else { String::new() };
    [
        format!("{} wins", shortened(team, LONGEST_NAME / 2)),
        if_any(1, "95% interval"),
        "Rounds".into(),
        if_any(3, "HP left"),
    ]
}

fn spikes_in_words(job: &Job, list: &[Difficulty]) -> Option<String> {
    let spikes: Vec<_> = list.iter().filter(|own| own.is_spike).collect();
    let rest = spikes.len().saturating_sub(MOST_SPIKES_NAMED);
    let names = spikes.iter().take(MOST_SPIKES_NAMED).map(|own| shown(job, own));
    let names = listed(names.chain((rest > 0).then(|| format!("{rest} more"))));
    (!spikes.is_empty()).then(|| format!("Far harder than the encounters listed on either side: {names}."))
}

pub fn render(job: &Job, list: &[Difficulty], width: usize) -> String {
    let columns = |name: String, [rate, ends, rounds, hp]: [String; 4], drawn: String, remark: String| {
        let if_room = |text: String, needed: usize| if width >= needed { text } else { String::new() };
        vec![name, rate, if_room(drawn, ROOM_FOR_BARS), if_room(ends, ROOM_FOR_INTERVALS), rounds, hp, remark]
    };
    let dim = |text: String| format!("{DIM}{text}{DIM:#}");
    let line = |own: &Difficulty| {
        let drawn =
            format!("{BAR}{}{BAR:#}", padded(&bar(own.win_rate.map_or(0.0, Estimate::value), 12), 12));
        let name = shortened(&shown(job, own), LONGEST_NAME.min(width / 3));
        let remark = Some(remark(own)).filter(|text| !text.is_empty());
        columns(
            name,
            figures(own),
            drawn,
            remark.map_or(String::new(), |text| format!("{NOTABLE}{text}{NOTABLE:#}")),
        )
    };
    let head = columns(dim("Encounter".into()), header(list).map(dim), String::new(), String::new());
    let lines: Vec<_> = [head].into_iter().chain(list.iter().map(line)).collect();
    let rate = |own: &&Difficulty| own.win_rate.map_or(f64::INFINITY, Estimate::value);
    let left = |own: &Difficulty| own.hp_left().unwrap_or(1.0);
    let hardest = list
        .iter()
        .min_by(|a, b| rate(a).total_cmp(&rate(b)).then(left(a).total_cmp(&left(b))))
        .unwrap_or(&list[0]);
    let subject = &job.scenarios[hardest.point];
    format!(
        "{}\n{}\n{}{DIM}Watch the hardest: {} 1\nFor one in full, add --encounter NAME.{DIM:#}\n\n",
        title(subject.file_name(), &extent(job, list), &job.overrides, width),
        aligned(&lines, &[1, 4, 5], width),
        spikes_in_words(job, list).map_or(String::new(), |words| wrapped(&words, width)),
        sanitized(&subject.replay),
    )
}

/// `has_section` tells whether the page has more on a scenario further down.
pub fn section(job: &Job, list: &[Difficulty], has_section: impl Fn(usize) -> bool) -> Markup {
    let series = |name: &str, value: &dyn Fn(&Difficulty) -> Option<Estimate>| Series {
        name: name.to_owned(),
        points: (1..).zip(list).filter_map(|(place, own)| Some((f64::from(place), value(own)?))).collect(),
    };
    let header = header(list);
    let mut all = vec![
        series(&header[0], &|own| own.win_rate),
        series("hp left", &|own| own.hp_left().map(Estimate::Exact)),
    ];
    all.retain(|series| !series.points.is_empty());
    let mark = |(place, own): (u32, &Difficulty)| {
        Some(Mark {
            at: [place.into(), own.win_rate.filter(|_| own.is_spike)?.value()],
            text: shown(job, own),
        })
    };
    let marks: Vec<_> = (1..).zip(list).filter_map(mark).collect();
    let curve = charts::marked_curves(&all, "encounter, in the order listed", true, &marks);
    let table = html! {
        div.scroll { table.encounters {
            thead { tr { th { "No." } th { "Encounter" } @for title in &header { th { (title) } } th {} } }
            tbody { @for (place, own) in (1..).zip(list) { tr.spike[own.is_spike] {
                td { (place) }
                td { @if has_section(own.point) { a href={ "#s" (own.point) } { (shown(job, own)) } } @else { (shown(job, own)) } }
                @for figure in figures(own) { td { (figure) } }
                td { (remark(own)) }
            } } }
        } }
    };
    html! {
        section {
            @if job.name().is_none() { h2 { (job.scenarios[list[0].point].file_name()) } }
            p.quiet { (extent(job, list)) @if !job.overrides.is_empty() { ", with " (job.overrides.join(", ")) } "." }
            @if let Some(words) = spikes_in_words(job, list) { p.answer { (words) } }
            (notes(list.iter().flat_map(|own| &job.scenarios[own.point].warnings)))
            @if !all.is_empty() { (card("Difficulty curve", "Lower is harder. A ring marks a spike", curve, true)) }
            (card("The encounters", "As in encounters.csv", table, true))
        }
    }
}
