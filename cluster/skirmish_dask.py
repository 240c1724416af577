#!/usr/bin/env python3
"""Play a skirmish `run` or `sweep` on a Dask cluster, and write its reports here.

Every machine needs the same release of skirmish, as the Python package or as the program alone. The workers
need none of your files.
"""

import argparse
import hashlib
import importlib.util
import os
import queue
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from distributed import Client, Future, get_worker
from distributed.comm.addressing import get_address_host

EXAMPLE = "Example: %(prog)s --scheduler tcp://head:8786 run fight.toml -n 1000m --out reports/big"
BAD_INPUT = 2
INTERRUPTED = 130
# Several for each thread, so that a slow worker holds up little and a lost one loses little.
SHARDS_PER_THREAD = 4
# An adaptive cluster has no workers to count until it is given tasks.
FEWEST_SHARDS = 16
# Time enough to load any file. A check that takes longer is playing a worker's shard on the wrong machine.
SECONDS_TO_CONFIRM = 20
SECONDS_BETWEEN_ROLL_CALLS = 2
FOLDER_PREFIX = "skirmish-shards-"
FOR_MERGE = {"--out", "--excel", "--xlsx", "--quiet"}
UNSUPPORTED = {"--shard", "--watch", "--resume"}

PROGRAM = "skirmish"

# The long name of each flag that was given, and its values. A switch has none.
Flags = dict[str, list[str]]
Files = dict[str, bytes]
# The worker's address, and what came of the shard there.
Attempt = tuple[str, Files | str | Exception]


class Failure(Exception):
    """Why there will be no reports."""


@dataclass(frozen=True)
class Job:
    """All that a worker needs. The names of the files are relative, and may begin with `..`."""

    command: list[str]
    files: Files


def has_package() -> bool:
    """An unrelated package on PyPI is also imported as `skirmish`, so this looks for a module inside ours."""
    try:
        return importlib.util.find_spec("skirmish._native") is not None
    except ImportError:
        return False


def launcher(skirmish: str | None) -> list[str]:
    """The words that start the program `skirmish`, or the package's command if that is `None`.

    The command gets a process of its own, since it takes over Ctrl-C and may need another current folder.
    """
    if skirmish is None:
        # Without -P, Python would import from the current folder, which holds the user's files.
        return [sys.executable, "-P", "-m", "skirmish"]
    return [str(Path(found).absolute()) if (found := shutil.which(skirmish)) else skirmish]


def choose_program(preferred: str | None) -> str | None:
    """Returns `None` for the package, which serves unless the user has named a program."""
    if preferred is not None or has_package():
        return preferred
    if shutil.which(PROGRAM):
        return PROGRAM
    raise Failure(
        "skirmish is not installed here: install the skirmish-balance wheel of a release with pip, "
        "or name the program with --skirmish"
    )


def without_colour() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name != "CLICOLOR_FORCE"}


def play_in(folder: str | None, job: Job, shard: str, seconds: float | None = None) -> Files | str:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        # Deep enough that the files can have the paths that the user gave, which the reports quote.
        depth = max(PurePosixPath(name).parts.count("..") for name in job.files)
        home, out = Path(scratch, "in", *["_"] * depth), Path(scratch, "out")
        home.mkdir(parents=True)
        for name, content in job.files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_bytes(content)
        command = [*job.command, "--shard", shard, "--out", str(out), "--quiet"]
        done = subprocess.run(
            command, cwd=home, env=without_colour(), capture_output=True, timeout=seconds, check=False
        )
        complaint = done.stderr.decode(errors="replace").strip()
        # The user did not choose `out`, so no complaint about it is of their input.
        if done.returncode == BAD_INPUT and str(out) not in complaint:
            return complaint
        if done.returncode != 0:
            raise RuntimeError(f"skirmish ended with status {done.returncode}. {complaint}")
        return {file.name: file.read_bytes() for file in out.iterdir() if file.is_file()}


def play_shard(job: Job, shard: str) -> Files | str:
    """Runs on a worker. Gives the shard's files, or a refusal that may be of the input."""
    # A worker that was started by its full path lacks its environment's commands on the PATH.
    if job.command[0] == PROGRAM and not shutil.which(PROGRAM) and has_package():
        job = Job([*launcher(None), *job.command[1:]], job.files)
    return play_in(get_worker().local_directory, job, shard)


def attempt(job: Job, shard: str) -> Attempt:
    """Dask does not say on which worker a task raised its exception."""
    try:
        return get_worker().address, play_shard(job, shard)
    except (OSError, RuntimeError) as error:
        return get_worker().address, error


def headline(complaint: str) -> str:
    """The later lines may have the program's name, which differs between machines."""
    return complaint.partition("\n")[0].strip()


def is_refused_here(skirmish: str | None, job: Job, shard: str, complaint: str) -> bool:
    """Status 2 is also for a machine's trouble, but only bad input fails alike on every machine."""
    local_job = Job([*launcher(skirmish), *job.command[1:]], job.files)
    try:
        result = play_in(None, local_job, shard, SECONDS_TO_CONFIRM)
    except (OSError, RuntimeError, subprocess.TimeoutExpired):
        return False
    return isinstance(result, str) and headline(result) == headline(complaint)


def ask(skirmish: str | None, *words: str) -> bytes:
    command = [*launcher(skirmish), *words]
    return subprocess.run(command, env=without_colour(), stdout=subprocess.PIPE, check=True).stdout


def parse_command(skirmish: str | None, verb: str, words: list[str]) -> tuple[list[Path], Flags]:
    """The paths and the flags. If the words are wrong, this says why and exits with 2."""
    if skirmish is not None:
        return parse_by_help(skirmish, verb, words)
    # Not at the top of the file, since the package is optional.
    from skirmish import _native

    paths, flags = _native.parse_command([verb, *words])
    return [Path(path) for path in paths], dict(flags)


def parse_by_help(skirmish: str, verb: str, words: list[str]) -> tuple[list[Path], Flags]:
    """A program without the package cannot lend its parser, so its flags are read from its help."""
    name = f"{Path(skirmish).name} {verb}"
    parser = argparse.ArgumentParser(prog=name, usage=argparse.SUPPRESS, allow_abbrev=False)
    parser.add_argument("paths", type=Path, nargs="+" if verb == "run" else 1, metavar="PATH")
    usage = ask(skirmish, verb, "--help").decode()
    for short, flag, value in re.findall(r"^ {2,6}(?:(-\w), )?(--(?!help)[\w-]+)( <)?", usage, re.MULTILINE):
        names = [short, flag] if short else [flag]
        if value:
            parser.add_argument(*names, dest=flag, action="append")
        else:
            parser.add_argument(*names, dest=flag, action="store_const", const=[])
    given = vars(parser.parse_intermixed_args(words))
    return given.pop("paths"), {flag: values for flag, values in given.items() if values is not None}


def spelt(flags: Flags) -> list[str]:
    return [word for flag, values in flags.items() for word in [f"{flag}={v}" for v in values] or [flag]]


def relative(path: Path) -> str:
    return Path(os.path.relpath(path)).as_posix()


def scenario_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [file for file in path.iterdir() if file.suffix.lower() == ".toml" and file.is_file()]
    if visible := [file for file in files if not file.name.startswith(".")]:
        return visible
    raise Failure(f"there is no .toml file in {path}: name a scenario file, or a folder of them")


def pack(options: argparse.Namespace, paths: list[Path], flags: Flags) -> Job:
    if unsupported := UNSUPPORTED & flags.keys():
        raise Failure(f"{min(unsupported)} has no meaning on a cluster: leave it out")
    if "--each-battle" in flags:
        raise Failure("shards cannot list their battles: leave out --each-battle, or play on one machine")
    files = {
        relative(file): ask(options.skirmish, "show", str(file), "--standalone")
        for path in paths
        for file in scenario_files(path)
    }
    # Dask gives a worker as many tasks at once as it has threads.
    flags = {"--threads": ["1"]} | {flag: values for flag, values in flags.items() if flag not in FOR_MERGE}
    if "--rows" in flags:
        files |= {relative(rows): rows.read_bytes() for rows in map(Path, flags["--rows"])}
        flags["--rows"] = [relative(Path(rows)) for rows in flags["--rows"]]
    if flags.get("--seed") == ["random"]:
        seed = secrets.randbelow(10**12)
        print(f"The seed is {seed}: repeat this with --seed {seed}", file=sys.stderr)
        flags["--seed"] = [str(seed)]
    return Job([options.worker_skirmish, options.verb, *map(relative, paths), *spelt(flags)], files)


def soundest(workers: Iterable[str], setbacks: Counter[str]) -> list[str]:
    """The workers that have failed least. Those of one host share its disk, so the host counts first."""
    of_host = Counter(map(get_address_host, setbacks.elements()))
    record = {worker: (of_host[get_address_host(worker)], setbacks[worker]) for worker in workers}
    best = min(record.values(), default=None)
    return [worker for worker, own in record.items() if own == best]


def play_some(
    client: Client, job: Job, shards: Iterable[str], retries: int, skirmish: str | None
) -> Iterator[tuple[str, Files]]:
    """Dask itself moves the tasks of a lost worker. What it gives up on is submitted again here."""
    pending = dict[Future[Attempt], tuple[str, list[str]]]()
    ended = queue.SimpleQueue[Future[Attempt]]()
    failures, setbacks, unconfirmed = Counter[str](), Counter[str](), set[str]()

    def submit(shard: str) -> None:
        # The choice is binding, or else a broken worker, being idle, would steal the shard back.
        workers = soundest(client.nthreads(), setbacks) if failures[shard] else []
        future = client.submit(attempt, job, shard, pure=False, workers=workers or None)
        pending[future] = shard, workers
        future.add_done_callback(ended.put)

    def move_stranded() -> None:
        """A shard that is bound to workers which have all left would wait for ever."""
        present = set(client.nthreads())
        for future, (shard, workers) in list(pending.items()):
            if workers and present.isdisjoint(workers):
                del pending[future]
                future.cancel()
                submit(shard)

    def try_again(shard: str, trouble: str | Exception, worker: str | None) -> None:
        if isinstance(trouble, str) and headline(trouble) not in unconfirmed:
            if is_refused_here(skirmish, job, shard, trouble):
                raise Failure(f"a worker refused shard {shard}:\n{trouble}")
            unconfirmed.add(headline(trouble))
        failures[shard] += 1
        setbacks.update([worker] if worker else [])
        cause = f"{worker} said: {trouble}" if worker else str(trouble)
        if failures[shard] > retries or client.status != "running":
            raise Failure(f"gave up on shard {shard}: {cause}\nCheck the workers' logs.")
        print(f"Trying shard {shard} again: {headline(cause)}", file=sys.stderr)
        submit(shard)

    def outcome(future: Future[Attempt]) -> tuple[str | None, Files | str | Exception]:
        try:
            return future.result()
        except Exception as error:
            return None, error

    for shard in shards:
        submit(shard)
    try:
        while pending:
            try:
                future = ended.get(timeout=SECONDS_BETWEEN_ROLL_CALLS)
            except queue.Empty:
                if failures and client.status == "running":
                    move_stranded()
                continue
            if future not in pending:
                continue
            shard, _ = pending.pop(future)
            worker, result = outcome(future)
            if isinstance(result, dict):
                yield shard, result
            else:
                try_again(shard, result, worker)
    except Failure:
        for future, (shard, _) in pending.items():
            if future.status == "finished" and isinstance(files := outcome(future)[1], dict):
                yield shard, files
        raise


def numbered(shards: int) -> list[str]:
    return [f"{index}/{shards}" for index in range(1, shards + 1)]


def play(client: Client, job: Job, shards: int, retries: int) -> Iterator[Files]:
    """The files of every shard, in the order in which they end."""
    skirmish = job.command[0] if shutil.which(job.command[0]) or not has_package() else None
    return (files for _, files in play_some(client, job, numbered(shards), retries, skirmish))


def shard_folder(options: argparse.Namespace, job: Job, out: list[str]) -> Path:
    """Named after all that decides a shard, so that only the same job finds it again.

    With `out` in the name, two jobs that run at once do not clear away each other's shards.
    """
    command = [word for word in job.command[1:] if not word.startswith(("--threads=", "--engine="))]
    identity = ask(options.skirmish, "--version"), command, sorted(job.files.items()), options.shards, out
    folder = Path(f"{FOLDER_PREFIX}{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}").absolute()
    try:
        folder.mkdir(exist_ok=True)
    except OSError:
        return Path(tempfile.mkdtemp(prefix="skirmish-"))
    return folder


def kept_in(folder: Path) -> set[str]:
    return {shard.name.replace("-of-", "/") for shard in folder.glob("*-of-*")}


def keep(folder: Path, shard: str, files: Files) -> None:
    """A shard takes its name only when it is whole, and until then lies too deep for `merge` to see."""
    name = shard.replace("/", "-of-")
    draft = folder / "unfinished" / name
    draft.mkdir(parents=True, exist_ok=True)
    for file, content in files.items():
        (draft / file).write_bytes(content)
    draft.rename(folder / name)


def show_progress(done: int, shards: int) -> None:
    end = "\r" if sys.stderr.isatty() and done < shards else "\n"
    print(f"{done} of {shards} shards are done", end=end, file=sys.stderr, flush=True)


def play_the_rest(options: argparse.Namespace, job: Job, folder: Path, is_quiet: bool) -> None:
    report = (lambda *_: None) if is_quiet else show_progress
    kept = kept_in(folder)
    with Client(options.scheduler) as client:
        threads = sum(client.nthreads().values())
        shards = options.shards or max(FEWEST_SHARDS, SHARDS_PER_THREAD * threads)
        if kept:
            # The cluster may have changed its size since.
            shards = int(min(kept).partition("/")[2])
            print(f"Going on from the shards in {folder}.", file=sys.stderr)
        wanted = [shard for shard in numbered(shards) if shard not in kept]
        if wanted and threads == 0:
            print("Waiting for the scheduler to get a worker.", file=sys.stderr)
        report(len(kept), shards)
        played = play_some(client, job, wanted, options.retries, options.skirmish)
        for done, (shard, files) in enumerate(played, len(kept) + 1):
            keep(folder, shard, files)
            report(done, shards)


def drive(options: argparse.Namespace) -> None:
    options.skirmish = choose_program(options.skirmish)
    paths, flags = parse_command(options.skirmish, options.verb, options.words)
    job = pack(options, paths, flags)
    for_merge = spelt({flag: values for flag, values in flags.items() if flag in FOR_MERGE})
    folder = shard_folder(options, job, flags.get("--out", []))
    try:
        play_the_rest(options, job, folder, "--quiet" in flags)
    except BaseException:
        if not kept_in(folder):
            shutil.rmtree(folder, ignore_errors=True)
            raise
        print(f"The finished shards are kept in {folder}.", file=sys.stderr)
        if folder.name.startswith(FOLDER_PREFIX):
            seed = ", with the seed above," if flags.get("--seed") == ["random"] else ""
            print(f"Give the same command again{seed} to play only the rest.", file=sys.stderr)
        raise
    if (
        subprocess.run([*launcher(options.skirmish), "merge", folder, *for_merge], check=False).returncode
        != 0
    ):
        # They may be hours of work, and what is wrong only the choice of --out.
        raise Failure(
            f"the shards are kept in {folder}: join them with `skirmish merge`, "
            "or delete any that it refuses and give the same command again"
        )
    shutil.rmtree(folder, ignore_errors=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog=EXAMPLE, allow_abbrev=False)
    parser.add_argument("--scheduler", required=True, metavar="ADDRESS", help="as in tcp://head:8786")
    parser.add_argument("--shards", type=int, metavar="N", help="default: 4 for each thread, or 16 if more")
    parser.add_argument("--retries", type=int, default=3, metavar="N", help="of a failed shard (default: 3)")
    parser.add_argument("--skirmish", metavar="PATH", help="a program to use here, in place of the package")
    parser.add_argument("--worker-skirmish", default=PROGRAM, metavar="PATH", help="the workers' program")
    parser.add_argument("verb", choices=["run", "sweep"])
    parser.add_argument("words", nargs=argparse.REMAINDER, help="the rest of the command, as for skirmish")
    options = parser.parse_args()
    if options.shards is not None and options.shards < 1:
        parser.error("--shards must be 1 or more")
    try:
        drive(options)
    except subprocess.CalledProcessError:
        # skirmish has said what is wrong.
        return BAD_INPUT
    except (Failure, OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


if __name__ == "__main__":
    sys.exit(main())
