"""The installed wheel's command, and the files that the tests play."""

import os
import subprocess
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
COMMAND = Path(sysconfig.get_path("scripts"), "skirmish")
DUEL = ROOT / "scenarios/first_duel.toml"
FENLANDS = ROOT / "scenarios/fenlands.toml"
ROSTER = ROOT / "scenarios/roster.toml"
PATIENCE = 60
# Whoever strikes first wins, unless the blow misses.
COIN = """
teams = [{ name = "heroes", units = ["knight"] }, { name = "monsters", units = ["rat"] }]
units.knight = { hp = 1, moves = ["bite"] }
units.rat = { hp = 1, moves = ["bite"] }
moves.bite = { damage = 1, accuracy = "50%" }
"""


def command(*words, cwd=ROOT, status=0):
    uncached = {**os.environ, "SKIRMISH_CACHE": ""}
    line = [COMMAND, *map(str, words)]
    done = subprocess.run(line, cwd=cwd, env=uncached, capture_output=True, timeout=PATIENCE)
    assert done.returncode == status, done.stderr
    return done
