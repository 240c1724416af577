"""Errors, warnings and wrong arguments."""

import itertools
import pickle

import numpy
import pytest
import skirmish
from installed import COIN, command
from skirmish import _native


def test_an_error_has_its_place_and_remedy_and_can_be_pickled(tmp_path):
    file = tmp_path / "coin.toml"
    file.write_text(COIN.replace("accuracy", "acuracy"))
    with pytest.raises(skirmish.Error) as raised:
        skirmish.Scenario.load(file)
    for error in [raised.value, pickle.loads(pickle.dumps(raised.value))]:
        assert (error.kind, error.file, error.line, error.key) == (
            "input",
            str(file),
            5,
            "moves.bite.acuracy",
        )
        assert "acuracy" in error.message
        assert "accuracy" in error.remedy
        assert error.problems == (skirmish.Problem(error.message, error.remedy, error.file, 5, error.key),)
        assert f"error: {error}" in command("validate", file, status=2).stderr.decode()


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda _: skirmish.Scenario.load("absent.toml"), "input", "absent.toml"),
        (lambda duel: duel.set("potons", 3).validate(), "input", "potions"),
        (lambda duel: duel.set("potions", float("nan")).validate(), "input", "potions"),
        (lambda duel: duel.variant("absent").run(), "input", "absent"),
        (lambda duel: duel.run(battles=0), "input", "battles"),
        (lambda duel: duel.run(battles=-1), "input", "battles"),
        (lambda duel: duel.run(battles=1.5), "input", "battles"),
        (lambda duel: duel.run(battles=float("inf")), "input", "battles"),
        (lambda duel: duel.run(seed=2**64), "input", "seed"),
        (lambda duel: duel.run(seed=10**400), "input", "seed"),
        (lambda duel: duel.run(engine="fast"), "input", "interpreter"),
        (lambda duel: duel.run(precision=5), "input", "0.005"),
        (lambda duel: duel.run(battles=5).table("movs"), "input", "moves"),
        (lambda duel: duel.run(battles=5).figure("win_rates.heros.rate"), "input", "heroes"),
        (lambda duel: duel.sweep({}), "input", "knob"),
        (lambda duel: duel.sweep({"potions": []}), "input", "no values"),
        (lambda duel: duel.sweep({"potions": itertools.count()}), "input", "100,000"),
        (lambda duel: duel.set("rules.damage", "1 / (d20 - 1)").run(battles=100), "battle", "zero"),
        (
            lambda duel: duel.set("potions", 0).run(battles=5).figure("moves.heroes.knight.potion.hit_rate"),
            "no_value",
            "never",
        ),
        (lambda duel: duel.solve(memory=1), "unsolvable", "run"),
    ],
)
def test_each_kind_of_error(duel, call, kind, words):
    with pytest.raises(skirmish.Error) as raised:
        call(duel)
    assert raised.value.kind == kind
    assert words in str(raised.value)
    assert raised.value.remedy


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda _: skirmish.Scenario("fight.toml"), "Scenario.load"),
        (lambda duel: duel.set("potions", None), "not NoneType"),
        (lambda duel: duel.set("units.goblin", {"hp": 3}), "not dict"),
        (lambda duel: duel.scale("potions", "2"), "`factor` must be a number"),
        (lambda duel: duel.run(battles="10k"), "`battles` must be a number"),
        (lambda duel: duel.run(battles=True), "`battles` must be a number"),
        (lambda duel: duel.run(progress=True), "`progress` must be a function"),
        (lambda duel: duel.run(baseline="old"), "baseline"),
        (lambda duel: duel.sweep({"potions": "1..3"}), "the values of `potions`"),
        (lambda duel: duel.sweep({"potions": numpy.int64(3)}), "the values of `potions`"),
        (lambda duel: duel.sweep({"potions": [1, None]}), "a value of `potions`"),
        (lambda duel: duel.compare("other.toml"), "a Scenario"),
    ],
)
def test_an_argument_of_the_wrong_type(duel, call, words):
    with pytest.raises(TypeError, match=words):
        call(duel)


def test_the_largest_seed_is_kept_exactly(duel, tmp_path):
    seed = 2**64 - 1
    command("run", "scenarios/first_duel.toml", "-n", "50", "--seed", seed, "--out", tmp_path)
    assert duel.run(battles=50, seed=seed).table("moves").to_csv() == (tmp_path / "moves.csv").read_text()


@pytest.mark.parametrize(
    "call",
    [
        lambda fight: fight.run(battles=5),
        lambda fight: fight.solve(),
        lambda fight: fight.sweep({"units.rat.hp": [1, 2]}, battles=5),
        lambda fight: fight.compare(fight.set("units.rat.hp", 2), battles=5),
        lambda fight: fight.check(battles=5),
    ],
)
def test_a_warning_points_at_the_users_line(call, capfd):
    fight = skirmish.Scenario.from_toml(COIN + "moves.unused.damage = 1")
    [problem] = fight.validate()
    assert (problem.line, problem.key) == (6, "moves.unused")
    with pytest.warns(skirmish.ScenarioWarning, match="unused") as given:
        call(fight)
    assert {warning.filename for warning in given} == {__file__}
    assert capfd.readouterr() == ("", "")


def test_a_panic_is_an_ordinary_exception(duel):
    with pytest.raises(RuntimeError, match="skirmish has a bug: a test asked"):
        _native.panic_for_test()
    assert duel.run(battles=5).battles == 5
