import pytest
import skirmish
from installed import DUEL


@pytest.fixture(scope="session")
def duel():
    return skirmish.Scenario.load(DUEL)
