from pathlib import Path

import hypothesis
import pytest
from playwright.sync_api import sync_playwright

from mhscore import Scorer
from support import PLAN, QUIET, WISH, run, tool, write_lines

hypothesis.settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def scorer():
    return Scorer.load()


@pytest.fixture(scope="session")
def original():
    from tiny_models import smollm  # it imports torch

    return smollm()


@pytest.fixture(scope="session")
def llm_bundle(original, tmp_path_factory):
    folder = tmp_path_factory.mktemp("llm")
    rows = [{"text": text, "suicide_risk": level} for text, level in ((PLAN, "high"), (WISH, "low"), (QUIET, "no"))]
    small = "--knowledge", 4, "--retriever-queries", 6, "--labelled", write_lines(folder / "people.jsonl", rows)
    run("export", original, *small, "-o", folder / "bundle")
    return folder / "bundle"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=tool("chromium"))


@pytest.fixture
def open_page(browser):
    """Opens a page, and fails the test on any script error, dialog or request."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("dialog", lambda dialog: (dialog.type == "beforeunload" or faults.append(dialog), dialog.accept()))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))

    def opened(name="notes.scores.html"):
        page.goto(Path(name).absolute().as_uri())
        return page

    yield opened
    page.close()
    assert not faults
