//! Renders a check as JUnit XML, with a suite for each scenario and a case for each figure.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use skirmish_analysis::baseline::Change;
use skirmish_analysis::check::{Outcome, Reference, Ruling};

use crate::report::comparison::come_or_gone;
use crate::report::text::sanitized;
use crate::report::verdicts::{VerdictText, tally, words};

pub fn render(outcome: &Outcome) -> std::io::Result<String> {
    let case = |suite: &str, name: &str, ruling: Ruling, message: String| {
        let mut status = match ruling {
            Ruling::Passed => TestCaseStatus::success(),
            _ if outcome.fails(ruling) => TestCaseStatus::non_success(NonSuccessKind::Failure),
            _ => TestCaseStatus::skipped(),
        };
        let message = sanitized(&message);
        status.set_message(message.as_str()).set_description(message);
        let mut case = TestCase::new(sanitized(name), status);
        case.set_classname(sanitized(suite));
        case
    };
    let of_change = |suite: &str, change: &Change| {
        case(suite, &format!("{} {}", change.noun, change.name), Ruling::Undecided, come_or_gone(change))
    };
    let mut report = Report::new("skirmish check");
    for checked in &outcome.checked {
        let name = &sanitized(&checked.name());
        let mut suite = TestSuite::new(name.as_str());
        for verdict in &checked.verdicts {
            let VerdictText { position, expected, found, change } =
                words(verdict, checked, &outcome.baseline);
            let against = if matches!(verdict.reference, Reference::Baseline(_)) {
                " against the baseline"
            } else {
                ""
            };
            suite.add_test_case(case(
                name,
                &format!("{}{against}", verdict.name),
                verdict.ruling,
                format!("{change}: expected {expected}; found {found} ({position})"),
            ));
        }
        suite.add_test_cases(
            checked.verdicts.is_empty().then(|| case(name, "figures", Ruling::Undecided, tally(checked))),
        );
        suite.add_test_cases(checked.changes.iter().map(|change| of_change(name, change)));
        report.add_test_suite(suite);
    }
    for change in &outcome.gone {
        let mut suite = TestSuite::new(sanitized(&change.name));
        suite.add_test_case(of_change(&change.name, change));
        report.add_test_suite(suite);
    }
    report.to_string().map_err(std::io::Error::other)
}
