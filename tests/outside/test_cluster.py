"""The Dask driver, against a real scheduler and workers on 127.0.0.1."""

import contextlib
import importlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest
from distributed import Client
from product import DUEL, ROOT, SKIRMISH, csv_bytes, skirmish

PATIENCE = 180
# Even without a dashboard Dask serves HTTP, by default on every interface.
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
FENLANDS = ROOT / "scenarios/fenlands.toml"
# The real skirmish then fails to write, and exits with 2, as on a full disk.
NO_ROOM = "trap '' XFSZ; ulimit -f 0"
FIGHT = """
include = ["../parts/duel.toml"]

[[sheets]]
file = "../parts/roster.csv"
into = "units"

[variants.ambush]
"teams.monsters.units" = ["goblin", "chief"]
"""


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def end(process):
    if process.returncode is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Cluster:
    def __init__(self, home, cleanup):
        self.home, self.cleanup = home, cleanup
        file = home / "scheduler.json"
        self.scheduler = self.dask("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = cleanup.enter_context(Client(self.address, timeout=PATIENCE))

    def start(self, *words, **options):
        process = subprocess.Popen([sys.executable, *map(str, words)], start_new_session=True, **options)
        self.cleanup.callback(end, process)
        return process

    def dask(self, *words, **options):
        return self.start("-m", "dask", *words, *LOOPBACK, cwd=self.home, **options)

    def add_worker(self, name, then="", first=""):
        """Its skirmish is the real one, between these lines of shell."""
        folder = self.home / name
        folder.mkdir()
        (folder / "skirmish").write_text(f'#!/bin/sh\n{first}\n"{SKIRMISH}" "$@" || exit\n{then}\n')
        (folder / "skirmish").chmod(0o755)
        return self.start_worker(folder, {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"})

    def start_worker(self, folder, variables):
        count = len(self.client.nthreads())
        flags = ["--no-nanny", "--nthreads", "1", "--local-directory", folder]
        worker = self.dask("worker", self.address, *flags, env=os.environ | variables)
        self.client.wait_for_workers(count + 1, timeout=PATIENCE)
        return worker

    def drive(self, *words, cwd, env=None):
        driver = [ROOT / "cluster/skirmish_dask.py", "--scheduler", self.address]
        return self.start(*driver, *words, cwd=cwd, env=env, stderr=subprocess.PIPE, text=True)


def without_package(folder):
    """Variables under which `import skirmish` finds some other project."""
    (folder / "other/skirmish").mkdir(parents=True)
    (folder / "other/skirmish/__init__.py").touch()
    return {"PYTHONPATH": str(folder / "other")}


def said(driver, status=0):
    _, text = driver.communicate(timeout=PATIENCE)
    assert driver.returncode == status, text
    return text


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with contextlib.ExitStack() as cleanup:
        cluster = Cluster(tmp_path_factory.mktemp("cluster"), cleanup)
        # While there is a file called `crash`, its next shard ends as if for lack of memory.
        cluster.add_worker("steady", then=f'if rm "{cluster.home}/crash" 2>/dev/null; then kill -9 $$; fi')
        yield cluster


@pytest.fixture
def empty_cluster(tmp_path_factory):
    with contextlib.ExitStack() as cleanup:
        yield Cluster(tmp_path_factory.mktemp("cluster"), cleanup)


@pytest.fixture
def module(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "cluster")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "cluster"))
    return importlib.import_module("skirmish_dask")


@pytest.fixture
def project(tmp_path):
    for folder in ["fights", "parts"]:
        (tmp_path / folder).mkdir()
    shutil.copy(DUEL, tmp_path / "parts/duel.toml")
    shutil.copy(DUEL, tmp_path / "fights/plain.toml")
    (tmp_path / "parts/roster.csv").write_text("name,like,stats.atk\nchief,goblin,2\n")
    (tmp_path / "parts/rows.csv").write_text("knight_hp,units.goblin.hp\n25,12\n35,20\n")
    (tmp_path / "fights/ambush.toml").write_text(FIGHT)
    return tmp_path


def test_a_worker_that_dies_in_a_shard_changes_no_byte(cluster, project):
    busy = cluster.home / "busy"
    doomed = cluster.add_worker("doomed", then=f'touch "{busy}"; sleep {PATIENCE}')
    command = ["run", "fights", ROOT / "scenarios/game_over.toml", "-n", "5000", "--seed", "7"]
    skirmish(*command, "--out", "local", cwd=project)

    driver = cluster.drive("--shards", "6", *command, "--out", "remote", cwd=project)
    wait_until(lambda: busy.exists() or driver.poll() is not None)
    assert driver.poll() is None, driver.stderr.read()
    # The lost shard must be played again from what the task itself carries.
    shutil.rmtree(project / "fights")
    shutil.rmtree(project / "parts")
    end(doomed)

    assert "6 of 6 shards are done" in said(driver)
    assert len(cluster.client.nthreads()) == 1
    assert csv_bytes(project / "remote") == csv_bytes(project / "local")


@pytest.mark.parametrize(
    "command",
    [
        "sweep ambush.toml --variants --rows ../parts/rows.csv --vary potions=0..2 -n 500 --excel comma",
        "sweep --vary units.goblin.hp=8..31 ambush.toml --variant ambush -n500",
        "run ambush.toml --variant ambush --set units.goblin.hp=9 --where won(heroes) --precision 2%",
    ],
)
@pytest.mark.parametrize("program", [[], ["--skirmish", SKIRMISH]], ids=["package", "program"])
def test_a_command_means_what_it_does_locally(cluster, project, command, program):
    skirmish(*command.split(), "--out", project / "local", cwd=project / "fights")
    words = [*program, "--shards", "3", *command.split(), "--out", "../remote"]
    said(cluster.drive(*words, cwd=project / "fights"))
    assert csv_bytes(project / "remote") == csv_bytes(project / "local")


def test_a_random_seed_is_drawn_once(cluster, tmp_path):
    command = ["run", DUEL, "-n", "2000", "--seed"]
    text = said(cluster.drive("--shards", "3", *command, "random", "--out", "remote", cwd=tmp_path))
    [seed] = re.findall(r"The seed is (\d+)", text)
    skirmish(*command, seed, "--out", tmp_path / "local")
    assert csv_bytes(tmp_path / "remote") == csv_bytes(tmp_path / "local")


@pytest.mark.parametrize(("retries", "status", "words"), [(1, 0, "Trying shard"), (0, 2, "gave up on shard")])
def test_a_crashed_shard_is_tried_again_as_often_as_asked(cluster, tmp_path, retries, status, words):
    (cluster.home / "crash").touch()
    command = ["--shards", "2", "--retries", retries, "run", DUEL, "-n", "100", "--out", "remote"]
    assert words in said(cluster.drive(*command, cwd=tmp_path), status)
    assert (tmp_path / "remote/win_rates.csv").exists() == (status == 0)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--set", "potons=3"], "potions"),
        (["--watch"], "leave it out"),
        (["absent.toml"], "absent.toml"),
        (["--each-battle"], "leave out --each-battle"),
        (["-n", "many"], "many"),
        (["--sed", "3"], "--sed"),
        (["--set", "rules.damage=1 / (d20 - 1)"], "battle"),
        (["--encounter", "golem"], "encounter"),
    ],
)
@pytest.mark.parametrize("program", [[], ["--skirmish", SKIRMISH]], ids=["package", "program"])
def test_bad_input_is_refused_without_a_retry(cluster, tmp_path, words, complaint, program):
    text = said(cluster.drive(*program, "run", DUEL, *words, cwd=tmp_path), status=2)
    assert complaint in text
    assert "Traceback" not in text
    assert "Trying shard" not in text
    assert not list(tmp_path.iterdir())


def test_shards_that_cannot_be_merged_are_kept(cluster, tmp_path):
    (tmp_path / "taken").write_text("a file")
    driver = cluster.drive("--shards", "2", "run", DUEL, "-n", "100", "--out", "taken", cwd=tmp_path)
    [kept] = re.findall(r"the shards are kept in (.*): join", said(driver, status=2))
    skirmish("merge", kept, "--out", tmp_path / "merged")


@pytest.mark.parametrize("choice", [[], ["--encounter", "golem"], ["--encounter", "*o*", "--set", "level=3"]])
@pytest.mark.parametrize("verb", [["run"], ["sweep", "--vary", "units.warden.hp=40,50"]])
def test_encounters_and_mapped_tables_reach_the_workers(cluster, tmp_path, verb, choice):
    command = [*verb, FENLANDS, *choice, "-n", "300"]
    skirmish(*command, "--out", "local", cwd=tmp_path)
    said(cluster.drive("--shards", "2", *command, "--out", "remote", cwd=tmp_path))
    assert csv_bytes(tmp_path / "remote") == csv_bytes(tmp_path / "local")


def test_forced_colour_changes_nothing(empty_cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("CLICOLOR_FORCE", "1")
    empty_cluster.add_worker("colourful")
    command = ["--shards", "2", "run", DUEL, "-n", "100", "--out", "remote"]
    said(empty_cluster.drive(*command, cwd=tmp_path))
    assert "Trying shard" not in said(empty_cluster.drive(*command, "--set", "potons=3", cwd=tmp_path), 2)


@pytest.mark.parametrize("program", [None, str(SKIRMISH)], ids=["package", "program"])
@pytest.mark.parametrize("verb", ["run", "sweep"])
def test_the_driver_knows_every_flag(module, verb, program):
    samples = {"--engine": "native", "--precision": "1%", "--shard": "1/2", "--excel": "comma"}
    required = {"--vary": ["3"]} if verb == "sweep" else {}
    usage = module.ask(program, verb, "--help").decode()
    flags = re.findall(r"^ +(?:(-\w), )?(--(?!help)[\w-]+)( <)?", usage, re.MULTILINE)
    assert len(flags) >= 17
    for short, flag, takes_value in flags:
        values = [samples.get(flag, "3")] if takes_value else []
        others = {name: given for name, given in required.items() if name != flag}
        words = [short or flag, *values, "fight.toml", *module.spelt(others)]
        assert module.parse_command(program, verb, words) == ([Path("fight.toml")], others | {flag: values})


def test_the_program_alone_is_enough(empty_cluster, tmp_path):
    variables = without_package(tmp_path) | {"PATH": str(SKIRMISH.parent)}
    empty_cluster.start_worker(empty_cluster.home, variables)
    command = ["run", DUEL, "-n", "100", "--out"]
    said(empty_cluster.drive("--shards", "2", *command, "remote", cwd=tmp_path, env=os.environ | variables))
    skirmish(*command, "local", cwd=tmp_path)
    assert csv_bytes(tmp_path / "remote") == csv_bytes(tmp_path / "local")


def test_the_package_alone_is_enough(empty_cluster, tmp_path):
    variables = {"PATH": str(tmp_path / "nowhere")}
    empty_cluster.start_worker(empty_cluster.home, variables)
    command = ["run", DUEL, "-n", "100", "--out"]
    said(empty_cluster.drive("--shards", "2", *command, "remote", cwd=tmp_path, env=os.environ | variables))
    skirmish(*command, "local", cwd=tmp_path)
    assert csv_bytes(tmp_path / "remote") == csv_bytes(tmp_path / "local")


def test_with_neither_the_driver_says_what_to_install(cluster, tmp_path):
    variables = without_package(tmp_path) | {"PATH": str(tmp_path / "nowhere")}
    text = said(cluster.drive("run", DUEL, cwd=tmp_path, env=os.environ | variables), status=2)
    assert "install the skirmish-balance wheel" in text


def test_named_programs_are_used_in_place_of_the_package(cluster, tmp_path):
    for name in ["here", "there"]:
        (tmp_path / name).write_text(f'#!/bin/sh\necho "$1" >> "$0.log"\nexec "{SKIRMISH}" "$@"\n')
        (tmp_path / name).chmod(0o755)
    programs = ["--skirmish", "./here", "--worker-skirmish", tmp_path / "there"]
    said(cluster.drive(*programs, "--shards", "2", "run", DUEL, "-n", "100", cwd=tmp_path))
    assert {"show", "merge"} <= set((tmp_path / "here.log").read_text().split())
    assert (tmp_path / "there.log").read_text().split() == ["run", "run"]


@pytest.mark.parametrize("trouble", [NO_ROOM, "echo 'error: no threads' >&2; exit 2"])
def test_a_broken_workers_shards_go_elsewhere(cluster, tmp_path, trouble):
    broken = cluster.add_worker(tmp_path.name, first=trouble)
    command = ["run", DUEL, "-n", "5000"]
    skirmish(*command, "--out", tmp_path / "local")
    try:
        text = said(
            cluster.drive("--shards", "12", "--retries", "1", *command, "--out", "remote", cwd=tmp_path)
        )
    finally:
        end(broken)
        wait_until(lambda: len(cluster.client.nthreads()) == 1)
    assert "Trying shard" in text
    assert csv_bytes(tmp_path / "remote") == csv_bytes(tmp_path / "local")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["local", "remote"]


def test_a_retry_avoids_the_whole_host(module):
    workers = ["tcp://a:1", "tcp://a:2", "tcp://b:1", "tcp://b:2"]
    assert module.soundest(workers, Counter(["tcp://a:1"])) == workers[2:]
    assert module.soundest(workers[:2], Counter(["tcp://a:1"])) == ["tcp://a:2"]
    assert module.soundest([], Counter()) == []


def test_a_retry_outlives_the_workers_that_it_was_meant_for(empty_cluster, tmp_path):
    once, busy = tmp_path / "once", tmp_path / "busy"
    doomed = empty_cluster.add_worker("doomed", first=f'mkdir "{once}" && exit 1; touch "{busy}"; sleep 999')
    driver = empty_cluster.drive("--shards", "1", "run", DUEL, "-n", "100", cwd=tmp_path)
    wait_until(busy.exists)
    end(doomed)
    wait_until(lambda: not empty_cluster.client.nthreads())
    empty_cluster.add_worker("late")
    assert "1 of 1 shards are done" in said(driver)


@pytest.mark.parametrize("ending", ["full disk", "interrupt", "lost scheduler"])
def test_a_failed_job_keeps_its_shards_for_the_same_job(cluster, empty_cluster, project, ending):
    log = empty_cluster.home / "log"
    trouble = NO_ROOM if ending == "full disk" else "sleep 999"
    empty_cluster.add_worker(
        "w", first=f'echo >> "{log}"; if [ $(wc -l < "{log}") -gt 3 ]; then {trouble}; fi'
    )
    command = ["run", "fights/ambush.toml", "-n", "5000", "--out", "remote"]
    driver = empty_cluster.drive(*command, cwd=project)
    wait_until(lambda: len(list(project.glob("skirmish-shards-*/*-of-16"))) == 3)
    if ending == "interrupt":
        driver.send_signal(signal.SIGINT)
    elif ending == "lost scheduler":
        end(empty_cluster.scheduler)
    text = said(driver, status=130 if ending == "interrupt" else 2)
    [kept] = re.findall(r"shards are kept in (.*)\.", text)

    roster = project / "parts/roster.csv"
    before = roster.read_text()
    roster.write_text(before.replace("2", "3"))
    assert "Going on" not in said(cluster.drive(*command, cwd=project))
    roster.write_text(before)

    text = said(cluster.drive(*command, cwd=project))
    assert re.findall(r"(\d+) of 16 shards", text) == [str(done) for done in range(3, 17)]
    skirmish(*command[:-1], "local", cwd=project)
    assert csv_bytes(project / "remote") == csv_bytes(project / "local")
    assert not Path(kept).exists()


def test_the_driver_can_be_imported(module, empty_cluster):
    empty_cluster.add_worker("w")
    job = module.Job([str(SKIRMISH), "run", "duel.toml", "-n100"], {"duel.toml": DUEL.read_bytes()})
    assert ["shard.txt" in files for files in module.play(empty_cluster.client, job, 2, 0)] == [True, True]
    with pytest.raises(module.Failure, match="refused"):
        list(module.play(empty_cluster.client, module.Job([*job.command, "--set=potons=3"], job.files), 2, 0))
