//! Renders an error or a warning, with its line shown and its place marked.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use skirmish_lang::diagnostic::{Diagnostic, Site};
use skirmish_lang::scenario::Sources;

use crate::report::text::sanitized;

/// How many bytes of a line are kept before and after the marked place. Rendering a longer line would be
/// slow.
const CONTEXT_BYTES: usize = 4_000;

pub fn render(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let snippet = |site: &Site, kind: AnnotationKind, label: String| {
        let source = sources.get(site.span);
        let range = sources.range(site.span);
        // At the very end of a file, its last line is shown.
        let (number, line) = source.line_at(range.start.min(source.text.len().saturating_sub(1)));
        let from = source.text.floor_char_boundary(line.start.max(range.start.saturating_sub(CONTEXT_BYTES)));
        let shown =
            &source.text[from..source.text.ceil_char_boundary(line.end.min(range.start + CONTEXT_BYTES))];
        // A whole file or table is marked by its first line.
        let start = range.start - from;
        let end = (range.end - from).min(shown.trim_end_matches('\n').len());
        let label = Some(sanitized(&label)).filter(|label| !label.is_empty());
        Snippet::source(shown)
            .line_start(number)
            .path(sanitized(&source.name))
            .annotation(kind.span(start..end.max(start)).label(label))
    };
    let within = |site: &Site| {
        let key = (!site.key.is_empty()).then(|| format!("in {}", site.key));
        sources.cell(site.span).into_iter().chain(key).collect::<Vec<_>>().join(", ")
    };
    let group = Group::with_title(level.primary_title(sanitized(&diagnostic.message)))
        .elements(diagnostic.site.iter().map(|site| snippet(site, AnnotationKind::Primary, within(site))))
        .elements(
            diagnostic
                .called_from
                .iter()
                .map(|site| snippet(site, AnnotationKind::Context, format!("called {}", within(site)))),
        )
        .element(Level::HELP.message(sanitized(&diagnostic.remedy)));
    Renderer::styled().render(&[group])
}
