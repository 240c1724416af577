//! Random piles, offers and summons, with the effects and formulas that use them.

use super::*;

impl Generator {
    fn pile(&self, scope: &Scope) -> String {
        match self.below(6) {
            0 => "t0.team.stock".into(),
            1..=3 => format!("hero.{}", self.any(&["draw", "hand", "discard"])),
            _ => format!("{}.{}", self.unit(scope, 0), self.any(&["draw", "hand", "discard"])),
        }
    }

    fn some_cards(&self, scope: &Scope) -> String {
        let test = self.any(&["it.red", "it.b > 1", "not it.m0", "it.move != m1"]);
        one_of!(self, self.pile(scope), format!("({} where {test})", self.pile(scope)))
    }

    pub fn card_number(&self, scope: &Scope) -> String {
        let cards = self.some_cards(scope);
        one_of!(
            self,
            format!("count({cards})"),
            format!("sum({cards}, it.b)"),
            format!("highest({cards}, it.b).b"),
            "FEW"
        )
    }

    pub fn card_effect(&self, scope: &Scope) -> String {
        let (pile, cards) = (|| self.pile(scope), || self.some_cards(scope));
        let placing = || self.any(&["", "", ", bottom = true", ", shuffled = true"]);
        let card = || {
            one_of!(
                self,
                format!("pick({})", cards()),
                format!("front({})", pile()),
                format!(
                    "choose({}{}, by = hero{})",
                    cards(),
                    self.any(&["", ", it.b"]),
                    self.any(&["", ", optional = true"])
                ),
            )
        };
        one_of!(
            self,
            format!("deal({}, {}, {}{})", pile(), pile(), self.any(&["1", "FEW", "d3"]), placing()),
            format!("deal({}, {}{})", one_of!(self, cards(), card()), pile(), placing()),
            format!(
                "if count(hero.discard) < 6 {{ create({}, hero.discard{}{}) }}",
                one_of!(self, self.named("m", MOVES), card()),
                placing(),
                self.any(&["", ", lasting = true"])
            ),
            format!("shuffle({})", pile()),
            format!("destroy({})", card()),
            format!("{}.b = d3", card()),
            format!("for c{0} in {1} {{ v1 += c{0}.b }}", self.below(usize::MAX), cards()),
            format!("if chance(20%) {{ offer(hero, {}) }}", self.any(&["prize", "boon"])),
        )
    }

    pub fn summon_effect(&self, scope: &Scope) -> String {
        let unit = || self.unit(scope, 1);
        let spawn = || {
            format!(
                "spawn({}, {}{})",
                one_of!(self, "t0", "t1", format!("{}.team", unit())),
                one_of!(self, self.named("k", KINDS), self.named("k", KINDS), unit()),
                self.any(&["", "", ", at = 1", ", at = d3", ", benched = true"])
            )
        };
        one_of!(
            self,
            spawn(),
            format!("marked = {}", spawn()),
            format!("move_to({}, {})", unit(), self.any(&["1", "2", "d4"])),
            format!("if chance(30%) {{ despawn({}) }}", unit()),
        )
    }

    /// Generates the keys of a unit that plays cards.
    pub fn deck(&self) -> String {
        format!(
            "piles.draw = {{ m0 = 2, m1 = 1, m2 = \"FEW - 1\" }}\npiles.hand = {}\nplays = \"hand\"\nactions = {:?}\n",
            self.list(0, 2, || self.named("m", MOVES)),
            self.any(&["1", "2", "d3"]),
        )
    }

    pub fn summon_limit(&self, team_size: usize) -> String {
        one_of!(
            self,
            format!("max_units = {}\n", team_size + 1),
            "summon_slots = 2\n",
            "max_units = 3\nsummon_slots = 3\n"
        )
    }

    pub fn piles_and_offers(&self) -> String {
        let score = || self.key(self.one_in(2), "score", || "move.b - 1".into());
        format!(
            r#"
[constants]
FEW = 2
[piles]
draw = {{ shuffled = {}, refill = "discard" }}
hand = {{ max = 4, played_to = "discard" }}
discard = {{}}
stock = {{ shared = true, shuffled = true }}
[triggers.draws]
on = "turn_start"
do = "deal(self.draw, self.hand, FEW)"
[offers.prize]
from = ["m0", "m3", "m4"]
count = 2
into = "discard"
optional = {}
{}[offers.boon]
from = ["m1", "m5"]
{}"#,
            !self.one_in(4),
            self.one_in(2),
            score(),
            score(),
        )
    }
}
