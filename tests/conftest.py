import hypothesis
import pytest

from mhscore import Scorer

hypothesis.settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def scorer():
    return Scorer.load()


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
