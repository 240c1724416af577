//! Rejects cycles among choices, and among the modifiers of stats.

use skirmish_base::limits;

use super::checker::Checker;
use super::*;

/// Sorts the nodes so that each comes after its successors. The error is the first cycle found, which ends
/// with the node that it begins with.
pub fn sort_or_cycle<I: Id + PartialEq, T>(
    nodes: &IdVec<I, T>,
    successors: impl Fn(I) -> Vec<I>,
) -> Result<Vec<I>, Vec<I>> {
    let mut seen: IdVec<I, bool> = nodes.iter().map(|_| false).collect();
    let mut open: IdVec<I, bool> = nodes.iter().map(|_| false).collect();
    let mut sorted = Vec::new();
    for start in nodes.ids() {
        let mut path = Vec::new();
        let mut next = Some(start);
        loop {
            match next {
                Some(node) if open[node] => {
                    let nodes = path.iter().map(|(step, _)| *step).skip_while(|step| *step != node);
                    return Err(nodes.chain([node]).collect());
                }
                Some(node) if !seen[node] => {
                    seen[node] = true;
                    open[node] = true;
                    path.push((node, successors(node).into_iter()));
                }
                Some(_) => {}
                None => {
                    sorted.extend(path.pop().map(|(node, _)| node).inspect(|node| open[*node] = false));
                }
            }
            let Some((_, rest)) = path.last_mut() else { break };
            next = rest.next();
        }
    }
    Ok(sorted)
}

impl Checker<'_> {
    pub fn refuse_cycles(&mut self) {
        let choices = &self.rules.choices;
        let nested = |id: ChoiceId| {
            choices[id]
                .entries()
                .filter_map(|entry| if let Entry::Choice(id) = entry { Some(id) } else { None })
                .collect()
        };
        match sort_or_cycle(choices, nested) {
            Ok(sorted) => self.limit_choices(&sorted),
            Err(cycle) => {
                let names: Vec<_> = cycle.iter().map(|id| choices[*id].name.as_str()).collect();
                let message = format!("these choices lead to each other: {}", names.join(" -> "));
                let site = &self.node("choices", names[0]).key_site;
                self.error(site, message, "take one of them out of the other; `attempts` draws again");
            }
        }
        let reads = |id| self.modifier_reads.get(&id).into_iter().flatten();
        if let Err(cycle) = sort_or_cycle(&self.rules.stats, |id| reads(id).map(|(read, _)| *read).collect())
        {
            let names: Vec<_> = cycle.iter().map(|id| self.rules.stats[*id].name.as_str()).collect();
            let message = format!("these stats are modified by reading each other: {}", names.join(" -> "));
            let site = reads(cycle[0]).find(|(read, _)| *read == cycle[1]).map(|(_, site)| site.clone());
            self.error(&site.unwrap_or_default(), message, "read base(self, STAT), which has no modifiers");
        }
    }

    /// Limits the size of each choice. A choice is inlined wherever it is listed, so nesting can multiply its
    /// size.
    fn limit_choices(&mut self, sorted: &[ChoiceId]) {
        let mut extents: IdVec<ChoiceId, _> = sorted.iter().map(|_| (0, 0)).collect();
        for &id in sorted {
            let extent = |entry| if let Entry::Choice(id) = entry { extents[id] } else { (1, 0) };
            let entries = self.rules.choices[id].entries().map(extent);
            let (size, depth) = entries.fold((1, 1), |all, one| (all.0 + one.0, all.1.max(one.1 + 1)));
            if size > limits::MOVES_PER_DECISION || depth > limits::NESTING {
                let message = format!(
                    "this choice passes the limit of {} entries, or {} deep",
                    limits::MOVES_PER_DECISION,
                    limits::NESTING
                );
                let site = &self.node("choices", &self.rules.choices[id].name).key_site;
                return self.error(site, message, "list each nested choice fewer times");
            }
            extents[id] = (size, depth);
        }
    }
}
