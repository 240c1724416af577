//! Every key of the format. The reader refuses any other, and `skirmish schema` describes these.

use super::shape::Kind::{self, *};
use super::shape::{Key, Shape};

pub const PICKS: [&str; 2] = ["in_turn", "together"];
pub const CLOCKS: [&str; 2] = ["turns", "rounds"];
pub const PERIODS: [&str; 3] = ["round", "turn", "move"];
pub const TICKS: [&str; 3] = ["round_end", "turn_start", "turn_end"];
pub const REAPPLY: [&str; 3] = ["longest", "extend", "replace"];
pub const SHEET_SECTIONS: [&str; 4] = ["units", "moves", "statuses", "encounters"];
pub const BRACKETS: [&str; 2] = ["outside", "inside"];
pub const CELL_CONTENTS: [&str; 2] = ["name", "formula"];

const NAMES: Kind = List(&Text);
const FORMULAS: Kind = Named(&Formula);
const STATS: Kind = Named(&Either(&Formula, &Table(&PER_UNIT)));
const LINE: Kind = List(&Either(&Text, &Table(&TEAM_ENTRY)));

const DESCRIPTION: Key = Key("description", Text, "A note for people. It changes nothing in a battle.");
const LABEL: Key = Key("label", Text, "What people are shown in place of its name.");
const DEFINITION: &[Key] = &[
    Key("like", Text, "Another of its kind to start from. Tables merge, and anything else is replaced."),
    LABEL,
    DESCRIPTION,
    Key("tags", NAMES, "Labels that formulas can test for. Its own name is a tag too."),
];
const LIMITS: &[Key] = &[
    Key("cooldown", Formula, "After a use it is refused for so many of the owner's turns, or rounds."),
    Key("cooldown_in", Word(&CLOCKS), "What `cooldown` counts. The default is turns."),
    Key("uses", Formula, "How many times each unit may use it in a battle, or in each `per`."),
    Key("per", Word(&PERIODS), "The `uses` come back as each of these begins."),
];
const GATES: &[Key] = &[
    Key("spends", NAMES, "Limiters that it is subject to, and uses up."),
    Key("needs", NAMES, "Limiters that it is subject to, but does not use up."),
    Key("when", Formula, "It is refused while this is false."),
];

pub const SCENARIO: Shape = Shape {
    noun: "a scenario",
    groups: &[&[
        Key("name", Text, "The scenario's name in the reports. The default is the file's stem."),
        LABEL,
        DESCRIPTION,
        Key("format", Version, "The version of the format that this file is written in."),
        Key("battles", Formula, "How many battles to play when -n is not given, as in 5000 or \"250k\"."),
        Key("include", NAMES, "Files to merge this one over, relative to it. Later files win."),
        Key("joined", Flag, "Made of several files: a local may hide a name, and things may go unused."),
        Key("sheets", OneOrMore(&Table(&SHEET)), "Spreadsheets in which each row is a definition."),
        Key("params", FORMULAS, "Named constants: the knobs that --set and --vary turn."),
        Key("vars", FORMULAS, "Battle-wide variables and their starting values."),
        Key("stats", STATS, "The default of each stat, for units and for moves."),
        Key("rules", Table(&RULES), "What holds for the whole battle."),
        Key("teams", List(&Table(&TEAM)), "Two or more sides, in line order."),
        Key("units", Named(&Table(&UNIT)), "The kinds of fighter, by name."),
        Key("moves", Named(&Table(&MOVE)), "What a unit can do on its turn, by name."),
        Key("choices", Named(&Table(&CHOICE)), "Ways for an AI to decide among moves, by name."),
        Key("limiters", Named(&Table(&LIMITER)), "Cooldowns and uses that moves and triggers share."),
        Key("statuses", Named(&Table(&STATUS)), "What a unit can bear for a time, by name."),
        Key("triggers", Named(&Table(&TRIGGER)), "Scripts that run on events, by name."),
        Key("functions", Named(&Table(&FUNCTION)), "Formulas and scripts to call by name."),
        Key("tables", Named(&Table(&TABLE)), "Charts and step tables to look up by name."),
        Key("metrics", FORMULAS, "Named formulas, evaluated when a battle ends."),
        Key("encounters", List(&Overrides(&ENCOUNTER)), "A list of fights. Other keys act as --set does."),
        Key("campaign", Table(&CAMPAIGN), "Makes each sample a chain of battles."),
        Key("stages", Named(&Overrides(&STAGE)), "A campaign's battles. Other keys act as --set does."),
        Key("variants", Named(&Overrides(&VARIANT)), "Named sets of overrides, for --variant."),
        Key("expect", Named(&Expectation), "Figures that `check` tests: a value, or a band [low, high]."),
    ]],
};

pub const SHEET: Shape = Shape {
    noun: "a sheet",
    groups: &[
        &[
            Key("file", Text, "A .csv, .tsv, .xlsx, .xls, .ods or .json file, relative to this one."),
            Key("into", Word(&SHEET_SECTIONS), "The section that its rows go into."),
            Key("sheet", Text, "Which tab of a workbook to read, or which key of a JSON file."),
            Key("encoding", Text, "For text that is not UTF-8, such as \"windows-1252\" or \"shift_jis\"."),
            DESCRIPTION,
        ],
        MAPPING,
        READING,
    ],
};

/// A sheet with any of these keys, or of `READING`, is a mapped one.
pub const MAPPING: &[Key] = &[
    Key("key", Text, "What names a row, as in \"{id}\". The default is \"{name}\"."),
    Key("label", Text, "What people are shown for a row, as in \"{Display Name}\"."),
    Key("header", Count, "The header's row, or 0 for none. By default the first with every column named."),
    Key("first_row", Count, "The first row of data. By default the one after the header."),
    Key("only", Text, "A test such as \"{CR} <= 5\". The other rows are left out."),
    Key("columns", Anything, "Each key of a row, as in hp = \"{Max HP}\". Other columns are ignored."),
    Key("cells", Named(&Table(&CELLS)), "How one column's cells are read, by its header."),
];

pub const READING: &[Key] = &[
    Key("separator", Text, "What parts the items of a list (|). With \"\" a cell is one item."),
    Key("brackets", Word(&BRACKETS), "Which part of a cell such as 19 (3d8+6) is its value."),
    Key("range", Text, "What parts the ends of a range, such as the ~ of 8~12."),
    Key("decimal", Word(&[".", ","]), "The decimal mark, which tells what 1.200 and 1,200 are."),
    Key("empty", OneOrMore(&Text), "Texts that stand for an empty cell, such as \"n/a\"."),
];

pub const CELLS: Shape = Shape {
    noun: "a column's cells",
    groups: &[
        READING,
        &[
            Key("default", Formula, "What an empty cell is read as, such as 0."),
            Key("item", Count, "Takes only this item of each cell's list, counted from 1."),
            Key(
                "holds",
                Word(&CELL_CONTENTS),
                "What a cell is in a formula or script, if it is not a number.",
            ),
        ],
    ],
};

pub const ENCOUNTER: Shape = Shape {
    noun: "an encounter",
    groups: &[&[
        Key("name", Text, "The encounter's name, in the reports and for --encounter."),
        LABEL,
        DESCRIPTION,
        Key("expect", Named(&Expectation), "Figures that `check` tests, besides those of the file."),
    ]],
};

pub const RULES: Shape = Shape {
    noun: "[rules]",
    groups: &[&[
        Key("max_rounds", Formula, "After so many rounds (100) the outcome is `timeout`."),
        Key("initiative", OneOrMore(&Formula), "Orders each round, highest first. A list breaks ties."),
        Key("pick", Word(&PICKS), "Whether units pick moves on their turns, or all as a round starts."),
        Key("damage", Formula, "A formula of `amount` that every hit passes through."),
        Key("on", Scripts, "A script for an event, whichever unit it fires on."),
        Key("events", NAMES, "Events of your own, which `emit` fires."),
        Key("phases", NAMES, "Events of your own that go round between the turns and `round_end`."),
        Key("outcomes", NAMES, "Outcomes of your own, for `finish`."),
        Key("tags", NAMES, "Tags that a formula may test for even if nothing has them."),
    ]],
};

pub const TEAM: Shape = Shape {
    noun: "a team",
    groups: &[&[
        Key("name", Text, "The team's name in formulas and in the reports."),
        Key("units", LINE, "Those that start in play, in line order. One may be listed many times."),
        Key("bench", LINE, "Those that wait until `enter` brings them in."),
        Key("lost", Formula, "The team is out when this is true. By default, when none of it lives."),
        Key("player", Table(&PLAYER), "Has a player who looks ahead decide for the team."),
        LABEL,
        DESCRIPTION,
    ]],
};

pub const TEAM_ENTRY: Shape = Shape {
    noun: "a team's entry",
    groups: &[&[
        Key("unit", Text, "The unit that takes these places."),
        Key("draw", OneOrMore(&Text), "Each place is drawn among the units with one of these tags."),
        Key("count", Formula, "How many places (1). It may be a formula of params."),
    ]],
};

pub const PLAYER: Shape = Shape {
    noun: "a player",
    groups: &[&[
        Key("controls", Formula, "A test of `it`. The units that fail it keep their AI."),
        Key("rollouts", Formula, "How many futures to play for each option (16)."),
        Key("rounds", Formula, "How many rounds a future lasts. By default, to the battle's end."),
        Key("score", Formula, "What a future is worth. By default 1 for a win, 0 for a loss, else 0.5."),
        Key("blunder", Formula, "The chance (0) of drawing evenly among the options instead."),
    ]],
};

pub const UNIT: Shape = Shape {
    noun: "a unit",
    groups: &[
        DEFINITION,
        &[
            Key("hp", Formula, "Its hit points, evaluated once in each battle."),
            Key("turns", Formula, "How many turns it has in a round (1)."),
            Key("stats", STATS, "Numbers of your own, which formulas read as `self.NAME`."),
            Key("statuses", NAMES, "Statuses that it bears from the start."),
            Key("ai", NAMES, "Moves and choices that it tries in order, before its `moves`."),
            Key("moves", NAMES, "Moves that it draws among, by priority and then by weight."),
            Key("triggers", NAMES, "Triggers that it has."),
            Key("on", Scripts, "A script for an event that fires on this unit."),
        ],
    ],
};

pub const PER_UNIT: Shape = Shape {
    noun: "a per-unit stat",
    groups: &[&[Key(
        "per_unit",
        Formula,
        "Makes it a value for each unit, `u.STAT[v]`, that starts as this.",
    )]],
};

pub const MOVE: Shape = Shape {
    noun: "a move",
    groups: &[
        DEFINITION,
        &[
            Key("stats", FORMULAS, "Constants of your own, which formulas read as `move.NAME`."),
            Key("weight", Formula, "Its odds (1) among the usable moves of the same priority."),
            Key("priority", Formula, "A usable move beats all of a lower priority (0)."),
            Key("cost", FORMULAS, "What it takes from each of these stats or vars."),
            Key("option_chance", Formula, "The chance (100%) that it is on offer at each check."),
            Key("target", Formula, "Whom it may be used on: a group such as \"foes\", or \"none\"."),
            Key("wants", Formula, "The AI leaves it while this is false. A player need not."),
            Key("aim", Formula, "Whom the AI prefers among `targets`, as in \"lowest(targets, it.hp)\"."),
            Key("count", Formula, "How many different targets are drawn (1), or \"all\"."),
            Key("accuracy", Formula, "The chance (100%) of hitting each target."),
            Key("revive", Formula, "The hp with which a fallen target comes back."),
            Key("damage", Formula, "What it deals to each target that it hits."),
            Key("heal", Formula, "What it heals on each target that it hits."),
            Key("before", Script, "Runs once the targets are drawn. Its locals last the move."),
            Key("do", Script, "Runs for each target that it hits, after `damage` and `heal`."),
            Key("after", Script, "Runs once at the end, hit or miss."),
        ],
        LIMITS,
        GATES,
    ],
};

pub const CHOICE: Shape = Shape {
    noun: "a choice",
    groups: &[&[
        LABEL,
        DESCRIPTION,
        Key("when", Formula, "While this is false the choice yields nothing."),
        Key("first", NAMES, "Moves and choices, of which the first that yields a move is taken."),
        Key("odds", FORMULAS, "A weight for each move or choice to draw among."),
        Key("attempts", Formula, "Draws from the whole of `odds`, again if refused, so many times at most."),
        Key("fallback", Text, "A move or choice to try when the rest yielded nothing."),
    ]],
};

pub const LIMITER: Shape = Shape { noun: "a limiter", groups: &[LIMITS, &[LABEL, DESCRIPTION]] };

pub const STATUS: Shape = Shape {
    noun: "a status",
    groups: &[
        DEFINITION,
        &[
            Key("duration", Formula, "Used when `apply` names none. With neither, it lasts until removed."),
            Key("ticks", Word(&TICKS), "When it counts down: round_end, or turn_end if it stuns."),
            Key("reapply", Word(&REAPPLY), "What a second `apply` does to the time left (longest)."),
            Key("max_stacks", Formula, "How many stacks it can have, all on one duration."),
            Key("add", FORMULAS, "What it adds to each of these stats of its bearer."),
            Key("multiply", FORMULAS, "What it multiplies each of these stats by, after all that add."),
            Key("stuns", Formula, "If true, its bearer passes its turns."),
            Key("lasting", Formula, "If true, it is kept through death."),
            Key("forbids", NAMES, "Its bearer's moves with one of these tags are refused."),
            Key("moves", NAMES, "Moves that join those of its bearer."),
            Key("triggers", NAMES, "Triggers that are active while it is borne."),
            Key("on", Scripts, "A script for an event that fires on its bearer."),
            Key("order", Formula, "Where its `on` scripts run among a unit's triggers (0), lowest first."),
        ],
    ],
};

pub const TRIGGER: Shape = Shape {
    noun: "a trigger",
    groups: &[
        DEFINITION,
        &[
            Key("on", OneOrMore(&Event), "The event, or events, that it hears."),
            Key("watch", Formula, "A group on whose members it hears them, each as `subject`."),
            Key("order", Formula, "Where it runs among a unit's triggers (0), lowest first."),
            Key("chance", Formula, "The chance (100%) that it fires when nothing refuses it."),
            Key("do", Script, "What it does."),
        ],
        LIMITS,
        GATES,
    ],
};

pub const FUNCTION: Shape = Shape {
    noun: "a function",
    groups: &[&[
        Key("args", NAMES, "The names of its arguments."),
        Key("value", Formula, "What a call comes to. A function has either this or `do`."),
        Key("do", Script, "What a call does. A function has either this or `value`."),
        LABEL,
        DESCRIPTION,
    ]],
};

pub const TABLE: Shape = Shape {
    noun: "a table",
    groups: &[&[
        Key("rows", Named(&FORMULAS), "Cells by a tag of the first argument, then by one of the second."),
        Key("default", Formula, "The value where no cell of `rows` applies."),
        Key("steps", List(&Pair(&Formula)), "Pairs of a key, rising, and the value from that key up."),
        LABEL,
        DESCRIPTION,
    ]],
};

pub const CAMPAIGN: Shape = Shape {
    noun: "[campaign]",
    groups: &[&[
        Key("start", Text, "The first stage."),
        Key("max_battles", Formula, "After so many battles (100) the outcome is `timeout`."),
        Key("keep", NAMES, "What passes from battle to battle: vars, TEAM.hp, TEAM.STAT and TEAM.kind."),
        Key("vars", FORMULAS, "The campaign's own variables, which only `on.start` and `next` assign."),
        Key("on", Table(&CAMPAIGN_ON), "The campaign's own scripts."),
        Key("metrics", FORMULAS, "Named formulas, evaluated when the campaign ends."),
        Key("team", Text, "Whose wins clear a stage in the reports. By default the first team's."),
    ]],
};

pub const CAMPAIGN_ON: Shape = Shape {
    noun: "a campaign's `on`",
    groups: &[&[Key("start", Script, "Runs once, when the first battle has been set up.")]],
};

pub const STAGE: Shape = Shape {
    noun: "a stage",
    groups: &[&[
        Key("next", Script, "Runs after the battle, and must reach `go` or `finish`."),
        Key(
            "encounter",
            Either(&OneOrMore(&Text), &FORMULAS),
            "The encounter to fight, a list to draw one from, or a weight for each.",
        ),
        LABEL,
        DESCRIPTION,
    ]],
};

pub const VARIANT: Shape = Shape { noun: "a variant", groups: &[&[DESCRIPTION]] };
