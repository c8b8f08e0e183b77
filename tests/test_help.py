"""The help, its copy in the manual, and completion."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from command_reference import PAGE, contexts, reference
from support import ROOT, run

PAGES = [ROOT / "README.md", ROOT / "packaging/README.md", *ROOT.glob("docs/*.md")]


def test_the_reference_is_current():
    assert PAGE.read_text() == reference(), "run: make reference"


@pytest.mark.parametrize("context", [*contexts()], ids=lambda context: context.command_path)
def test_every_help_has_an_example(context):
    assert re.search(rf"^ +{context.command_path} \S", context.get_help(), re.M)


def test_every_documented_command_and_option_exists():
    known = {context.command_path: context for context in contexts()}
    lines = [line for page in PAGES for line in re.findall(r"^ *(?:\S*/)?(mhscore [a-z].*)", page.read_text(), re.M)]
    commands = [shlex.split(line, comments=True) for line in lines if not line.endswith(".") and len(line.split()) < 14]
    assert len(commands) > 30
    for words in commands:
        context = known.get(" ".join(words[:3])) or known[" ".join(words[:2])]
        options = {name for parameter in context.command.get_params(context) for name in parameter.opts}
        assert {word for word in words if re.match(r"--?[a-z]", word)} <= options, words


def leads_somewhere(path, anchor):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.M) if anchor and path.exists() else []
    return path.exists() and anchor in {"", *(re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings)}


def test_every_link_in_the_manual_leads_somewhere():
    links = [(page, *link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())]
    broken = [(page.name, to, at) for page, to, at in links if not leads_somewhere(page.parent / (to or page.name), at)]
    assert len(links) > 30 and broken == []


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ba", "batch"), ("batch --dev", "--device"), ("batch --device te", "tensorrt"), ("batch no", "-o default")],
)
def test_bash_completes(typed, offered):
    Path("mhscore").write_text(f'#!/bin/sh\nexec {sys.executable} -m mhscore_cli "$@"\n')
    Path("mhscore").chmod(0o755)
    tab = f"COMP_WORDS=(mhscore {typed}); COMP_CWORD={len(typed.split())}; _mhscore_completion ./mhscore; echo ${{COMPREPLY[*]}}"
    script = f'{run("completion", "bash").stdout}\ncompopt() {{ echo "$1 $2"; }}\n{tab}'  # -o default asks for file names
    assert subprocess.check_output(["bash", "-c", script], text=True).strip() == offered
