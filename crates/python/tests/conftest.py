import signal

import pytest
import skirmish
from installed import DUEL

# A shell's background job ignores Ctrl-C, so a test of it would wait for an endless call.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def duel():
    return skirmish.Scenario.load(DUEL)
