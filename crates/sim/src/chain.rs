//! The states that have been met, and where each leads. A state is worked out once, however often it
//! comes up, unless what it leads to depends on the round.

use skirmish_ir::engine::exact::{Checkpoint, Explorer, Halt, Interner, Step};

#[derive(Clone, Copy, Default)]
struct Link {
    first_target: u32,
    pattern: u32,
    /// The first round for which it is not known.
    stale_from: u32,
}

/// A step's weights and tallies, which many states share: the number of its targets, the probability cut
/// off, the weights of each target, and then pairs of a word and what is tallied there.
const PATTERN_HEAD: usize = 2;

pub struct Chain {
    pub explorer: Explorer,
    pub states: Interner<u8>,
    pub checkpoints: Vec<Checkpoint>,
    links: Vec<Link>,
    targets: Vec<u32>,
    patterns: Interner<u64>,
    /// By pattern, how often a battle takes such a step.
    visits: Vec<f64>,
    pattern: Vec<u64>,
    no_counts: Vec<f64>,
}

impl Chain {
    /// Its first state is the start. Also gives the weights of that.
    pub fn new(mut explorer: Explorer) -> (Chain, Vec<f64>) {
        let (start, counters) = explorer.start();
        let mut states = Interner::default();
        states.intern(&start);
        let chain = Chain {
            explorer,
            states,
            checkpoints: vec![Checkpoint::Start],
            links: vec![Link::default()],
            targets: Vec::new(),
            patterns: Interner::default(),
            visits: Vec::new(),
            pattern: Vec::new(),
            no_counts: vec![0.0; counters.len()],
        };
        (chain, [&[1.0], &counters[..]].concat())
    }

    pub fn bytes(&self) -> usize {
        self.states.bytes()
            + self.patterns.bytes()
            + size_of_val(&self.checkpoints[..])
            + size_of_val(&self.links[..])
            + size_of_val(&self.targets[..])
            + size_of_val(&self.visits[..])
    }

    /// Makes sure that it is known where a state leads in this round, which is no earlier than any before.
    pub fn link(&mut self, state: usize, round: u32) -> Result<(), Halt> {
        let old = self.links[state];
        if round < old.stale_from {
            return Ok(());
        }
        let Step { next, record, cut_off } =
            self.explorer.step(self.states.get(state), &self.no_counts, round, &mut |_, _, _| {})?;
        let count = next.keys.len();
        self.pattern.clear();
        self.pattern.extend([count as u64, cut_off.to_bits()]);
        self.pattern.extend(next.weights.iter().map(|weight| weight.to_bits()));
        self.pattern.extend(record.tallies().flat_map(|(word, mean)| [word as u64, mean.to_bits()]));
        let fits_in_place = old.stale_from > 0 && count as u64 <= self.patterns.get(old.pattern as usize)[0];
        let first = if fits_in_place { old.first_target as usize } else { self.targets.len() };
        self.targets.resize(self.targets.len().max(first + count), 0);
        for (at, target) in self.targets[first..first + count].iter_mut().enumerate() {
            *target = self.states.intern(next.keys.get(at)) as u32;
        }
        self.links[state] = Link {
            first_target: u32::try_from(first).map_err(|_| Halt::OutOfMemory)?,
            pattern: self.patterns.intern(&self.pattern) as u32,
            stale_from: record.valid_until.saturating_add(1),
        };
        let new = self.checkpoints.len()..self.states.len();
        self.checkpoints.extend(new.map(|state| self.explorer.checkpoint_of(self.states.get(state))));
        self.links.resize(self.states.len(), Link::default());
        self.visits.resize(self.patterns.len(), 0.0);
        Ok(())
    }

    /// Counts a visit to a state that is linked.
    pub fn visit(&mut self, state: usize, probability: f64) {
        self.visits[self.links[state].pattern as usize] += probability;
    }

    /// Returns the successors of a linked state, each with the bits of its weights.
    pub fn targets(&self, state: usize) -> impl ExactSizeIterator<Item = (usize, &[u64])> {
        let Link { first_target, pattern, .. } = self.links[state];
        let pattern = self.patterns.get(pattern as usize);
        let targets = &self.targets[first_target as usize..][..pattern[0] as usize];
        let weights = pattern[PATTERN_HEAD..].chunks_exact(1 + self.no_counts.len());
        targets.iter().map(|target| *target as usize).zip(weights)
    }

    /// Over all the visits: the probability that was cut off, and by word what was tallied.
    pub fn totals(&self) -> (f64, Vec<f64>) {
        let mut cut_off = 0.0;
        let mut tallies = Vec::new();
        for (number, visits) in self.visits.iter().enumerate() {
            let pattern = self.patterns.get(number);
            cut_off += visits * f64::from_bits(pattern[1]);
            let weights = pattern[0] as usize * (1 + self.no_counts.len());
            for &[word, mean] in pattern[PATTERN_HEAD + weights..].as_chunks().0 {
                tallies.resize(tallies.len().max(word as usize + 1), 0.0);
                tallies[word as usize] += visits * f64::from_bits(mean);
            }
        }
        (cut_off, tallies)
    }
}
