"""Long calls release the interpreter's lock, report their progress, and stop."""

import os
import signal
import subprocess
import sys
import threading
import time

import pytest
import skirmish
from installed import DUEL, PATIENCE

ENDLESS = 10**11
LONG_CALLS = pytest.mark.parametrize(
    "call",
    [
        lambda duel, **options: duel.run(battles=ENDLESS, **options),
        lambda duel, **options: duel.sweep({"potions": [1, 2]}, battles=ENDLESS, **options),
        lambda duel, **options: duel.compare(duel.set("potions", 1), battles=ENDLESS, **options),
        lambda duel, **options: duel.check(battles=ENDLESS, **options),
        lambda duel, **options: duel.scale("units.*.hp", 20).solve(memory=4000, **options),
    ],
    ids=["run", "sweep", "compare", "check", "solve"],
)


def assert_the_work_ends():
    deadline = time.monotonic() + PATIENCE
    while True:
        before = time.process_time()
        time.sleep(0.2)
        if time.process_time() - before < 0.005:
            return
        assert time.monotonic() < deadline


@LONG_CALLS
def test_ctrl_c_stops_a_call_and_spoils_nothing(duel, call):
    """The signal comes from a Python thread, which can run only because the call has released the lock."""
    expected = duel.run(battles=100).table("moves")
    timer = threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT])
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        call(duel, threads=1)
    assert time.monotonic() - start < 3
    assert_the_work_ends()
    assert duel.run(battles=100).table("moves") == expected


@LONG_CALLS
def test_an_exception_from_the_callback_stops_a_call(duel, call):
    failure = LookupError("enough")

    def fail_once_begun(done, total):
        if done > 0:
            raise failure

    with pytest.raises(LookupError) as raised:
        call(duel, threads=1, progress=fail_once_begun)
    assert raised.value is failure
    assert_the_work_ends()


def test_progress_ends_at_the_total_and_stays_on_the_callers_thread(duel):
    reports = []
    duel.run(battles=300_000, progress=lambda *report: reports.append((*report, threading.get_ident())))
    done, _, threads = zip(*reports, strict=True)
    assert reports[-1][:2] == (300_000, 300_000)
    assert list(done) == sorted(done)
    assert set(threads) == {threading.get_ident()}


def test_loading_releases_the_lock():
    units = "\n".join(f"units.extra_{number} = {{ like = 'goblin' }}" for number in range(3000))
    ticks = []
    is_loaded = threading.Event()

    def tick():
        while not is_loaded.wait(0.001):
            ticks.append(time.monotonic())

    ticker = threading.Thread(target=tick)
    ticker.start()
    start = time.monotonic()
    try:
        skirmish.Scenario.from_toml(f"include = ['first_duel.toml']\n{units}", DUEL.with_name("many.toml"))
    finally:
        end = time.monotonic()
        is_loaded.set()
        ticker.join()
    assert sum(start < moment < end for moment in ticks) > 5


def test_python_can_exit_while_a_call_is_at_work():
    program = f"""
import skirmish, threading
has_begun = threading.Event()
options = dict(battles={ENDLESS}, threads=1, progress=lambda done, total: done and has_begun.set())
threading.Thread(target=skirmish.Scenario.load({str(DUEL)!r}).run, kwargs=options, daemon=True).start()
has_begun.wait()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=PATIENCE)
    assert (done.returncode, done.stderr) == (0, b"")
