#!/usr/bin/env python3
"""Measure how often intervals cover the truth under `--precision`, and how small a change `check` catches.

It prints the last two tables of docs/calibration.md, and exits with 1 if a figure falls short.
"""

import argparse
import csv
import math
import os
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SKIRMISH = os.environ.get("SKIRMISH", str(ROOT / "target/release/skirmish"))

# For each report: its keys, its rate, and what that is called.
RATES = {
    "win_rates": (["outcome"], "rate", "Win rates"),
    "moves": (["team", "unit", "move"], "share", "Shares"),
}
CASES = ["truel", "wesnoth_grunts", "risk_outnumbered"]
LEAST_COVERAGE = 0.93
SEEDS_PER_BASELINE = 10


def says_no(*words: object) -> bool:
    command = [SKIRMISH, *map(str, words), "--threads", "1", "--quiet"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.returncode == 1


def case(name: str) -> Path:
    return ROOT / "tests/cases" / f"{name}.toml"


def rows(path: Path) -> Iterator[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def coverage(first: int, scale: float, scratch: Path) -> Iterator[str]:
    truths = {name: tomllib.loads(case(name).read_text("utf-8"))["expect"] for name in CASES}
    covered: dict[str, list[bool]] = {}
    for seed in range(first, first + math.ceil(500 * scale)):
        flags = ["--precision", "2%", "--detail", 0, "--seed", seed, "--out", scratch]
        says_no("run", *map(case, CASES), *flags)
        for report, (keys, column, kind) in RATES.items():
            for row in rows(scratch / f"{report}.csv"):
                truth = truths[row["scenario"]].get(".".join([report, *(row[key] for key in keys), column]))
                if isinstance(truth, float) and 0 < truth < 1:
                    low, high = (float(row[f"{column}_{end}"]) for end in ("low", "high"))
                    covered.setdefault(kind, []).append(low <= truth <= high)
    print_header("With `--precision 2%`", "Intervals", "Covered")
    for kind, tries in covered.items():
        share = sum(tries) / len(tries)
        print_row(kind, len(tries), f"{share:.1%}")
        if share < LEAST_COVERAGE:
            yield f"{kind} are covered {share:.1%} of the time"


def power(first: int, scale: float, scratch: Path) -> Iterator[str]:
    check = ["check", ROOT / "benches/yardsticks/holograms.toml", "--baseline", scratch, "-n", "500k"]
    caught: dict[str, list[bool]] = {"attempts=6": [], "choices.powered.odds.dash=14": []}
    for nth in range(math.ceil(100 * scale)):
        if nth % SEEDS_PER_BASELINE == 0:
            says_no(*check, "--update", "--seed", first + nth)
        for change, tries in caught.items():
            tries.append(says_no(*check, "--set", change, "--seed", first + nth))
    print_header("Change", "Seeds", "Caught")
    for change, tries in caught.items():
        print_row(f"`--set {change}`", len(tries), sum(tries))
        if sum(tries) < 0.99 * len(tries):
            yield f"{change} was caught only {sum(tries)} times in {len(tries)}"


def main() -> int:
    parts = {"coverage": coverage, "power": power}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, help="one table")
    parser.add_argument("--seed", type=int, default=1, help="the first seed (default: 1)")
    parser.add_argument("--scale", type=float, default=1, help="times the usual number of seeds")
    options = parser.parse_args()
    if not Path(SKIRMISH).is_file():
        parser.error(f"there is no {SKIRMISH}: run `cargo build --release`, or set SKIRMISH")
    if options.scale <= 0:
        parser.error("--scale must be above 0")
    shortfalls: list[str] = []
    for name in [options.only] if options.only else parts:
        with tempfile.TemporaryDirectory() as scratch:
            shortfalls += parts[name](options.seed, options.scale, Path(scratch))
    print(f"\nIt took {sum(os.times()[:4]):.0f} seconds of CPU.")
    for shortfall in shortfalls:
        print(f"Falls short: {shortfall}")
    return 1 if shortfalls else 0


if __name__ == "__main__":
    sys.exit(main())
