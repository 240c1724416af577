//! What a column's header suggests that it holds.

use crate::script::to_half_width;

/// In each list an earlier header is the better guess. They are written without spaces, in small letters.
pub const HP: &[&str] = &[
    "maxhp",
    "hpmax",
    "mhp",
    "hp",
    "basehp",
    "hpbase",
    "hitpoints",
    "maxhitpoints",
    "maxhealth",
    "healthmax",
    "health",
    "basehealth",
    "healthpoints",
    "maxlife",
    "life",
    "pv",
    "lp",
    "lebenspunkte",
    "vida",
    "vie",
    "最大hp",
    "最大生命值",
    "最大生命",
    "生命值",
    "生命",
    "血量",
    "体力",
    "ヒットポイント",
    "최대체력",
    "체력",
    "здоровье",
];
pub const ATTACK: &[&str] = &[
    "attack",
    "atk",
    "att",
    "attackpower",
    "attackdamage",
    "baseattack",
    "damage",
    "dmg",
    "basedamage",
    "power",
    "str",
    "strength",
    "angriff",
    "attaque",
    "ataque",
    "攻撃力",
    "攻撃",
    "攻击力",
    "攻击",
    "力量",
    "공격력",
    "атака",
];
pub const ID: &[&str] = &["id", "key", "identifier", "slug", "编号", "編號"];
pub const NAME: &[&str] = &[
    "name",
    "displayname",
    "nameen",
    "nameenglish",
    "englishname",
    "title",
    "label",
    "monster",
    "enemy",
    "creature",
    "nom",
    "nombre",
    "nome",
    "名前",
    "名称",
    "名字",
    "名稱",
    "이름",
    "имя",
    "название",
];
pub const CATEGORY: &[&str] = &[
    "type", "types", "tag", "tags", "element", "class", "family", "size", "kind", "category", "race",
    "faction", "rarity", "role", "属性", "種族", "类型", "속성",
];
pub const ASSET: &[&str] =
    &["image", "icon", "sprite", "url", "path", "prefab", "model", "sound", "description"];

/// A header with one of these words describes something related, as `hp_regen` does, and is not a match.
const QUALIFIERS: &[&str] = &[
    "regen", "growth", "gain", "per", "rate", "bonus", "cost", "bar", "scale", "mult", "speed", "range",
    "type",
];

/// `maxHP`, `Max HP` and `max_hp` all have `max` and `hp`.
fn words(header: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in to_half_width(header).chars() {
        let begins_word = c.is_uppercase() && spaced.ends_with(char::is_lowercase);
        spaced.extend(begins_word.then_some(' '));
        spaced.push(if c.is_alphabetic() { c } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

/// Ranks how well a header matches `known`, where lower is better. A match of the whole header, or of the end
/// of a JSON path, beats a match of one word.
pub fn rank(header: &str, known: &[&str]) -> Option<usize> {
    let place = |word: &str| known.iter().position(|candidate| *candidate == word);
    let all = words(header);
    let last = words(header.rsplit('.').next().unwrap_or(header));
    let by_word = || {
        let is_qualified =
            all.iter().any(|word| QUALIFIERS.contains(&word.as_str()) && place(word).is_none());
        all.iter().filter_map(|word| place(word)).min().filter(|_| !is_qualified).map(|at| known.len() + at)
    };
    place(&all.concat()).or_else(|| place(&last.concat())).or_else(by_word)
}

/// Whether it is one of these as a whole, and does not only have one among its words.
pub fn is_one_of(header: &str, known: &[&str]) -> bool {
    rank(header, known).is_some_and(|rank| rank < known.len())
}

/// Returns whether a header looks like a programmer's identifier and not like a title.
pub fn is_identifier(header: &str) -> bool {
    header.chars().all(|c| c.is_ascii_alphanumeric() || "_#".contains(c))
}
