"""The wheel's command behaves as the binary does."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
import skirmish
from installed import COMMAND, DUEL, PATIENCE, command

LAUNCHERS = pytest.mark.parametrize("launcher", [[COMMAND], [sys.executable, "-m", "skirmish"]])


@LAUNCHERS
def test_it_goes_by_its_own_name(launcher):
    assert (
        subprocess.check_output([*launcher, "--version"], text=True) == f"skirmish {skirmish.__version__}\n"
    )
    assert "Usage: skirmish run " in subprocess.check_output([*launcher, "run", "--help"], text=True)


@LAUNCHERS
@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["validate", DUEL], 0),
        (["check", DUEL, "--set", "potions=0", "-n", "2000"], 1),
        (["validate", "absent.toml"], 2),
        (["--no-such-flag"], 2),
    ],
)
def test_exit_statuses(launcher, words, status, tmp_path):
    done = subprocess.run([*launcher, *words], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == status
    assert "Traceback" not in done.stderr


@LAUNCHERS
def test_ctrl_c_ends_it_with_130_and_leaves_no_reports(launcher, tmp_path):
    words = [*launcher, "run", DUEL, "-n", "1000m", "--seed", "random", "--threads", "1"]
    with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "The seed is" in process.stderr.readline()
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert process.wait(PATIENCE) == 130
        finally:
            process.kill()
        assert process.stderr.read() == "Interrupted.\n"
    assert not list(tmp_path.rglob("*.csv"))


def test_a_closed_pipe_is_no_error():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([COMMAND, "show", DUEL], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_closed_streams_do_not_spoil_the_reports(tmp_path):
    words = ["run", DUEL, "-n", "100", "--out"]
    command(*words, "open", cwd=tmp_path)
    subprocess.run(
        ["sh", "-c", '"$@" <&- >&- 2>&-', "sh", COMMAND, *words, "closed"], cwd=tmp_path, check=True
    )
    expected, written = (
        {file.name: file.read_bytes() for file in (tmp_path / name).iterdir()} for name in ["open", "closed"]
    )
    assert written == expected


def test_a_path_need_not_be_unicode(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.toml")
    shutil.copy(DUEL, path)
    assert command("show", path, "units").stdout == command("show", DUEL, "units").stdout
    assert skirmish.Scenario.load(path).run(battles=10).battles == 10
    assert b"invalid UTF-8" in command("show", DUEL, "--set", os.fsdecode(b"\xff"), status=2).stderr
