"""Self-contained HTML pages, which can make no request and run only their own script."""

import base64
import hashlib
from pathlib import Path
from typing import Any

import jinja2
import msgspec
from markupsafe import Markup

from mhscore.private_files import OWNER_ONLY, replacing

_FOLDER = Path(__file__).parent
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_FOLDER), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
)


def render(name: str, scripts: tuple[str, ...] = (), **values: Any) -> bytes:
    style = (_FOLDER / "style.css").read_text("utf-8")
    script = "\n".join((_FOLDER / file).read_text("utf-8") for file in scripts)
    policy = f"default-src 'none'; base-uri 'none'; form-action 'none'; style-src {_digest(style)}; script-src {_digest(script)}"
    page = _TEMPLATES.get_template(name).render(style=Markup(style), script=Markup(script), policy=Markup(policy), **values)
    return page.encode(errors="replace")


def write_with_figures(path: Path, page: bytes, figures: object, mode: int = OWNER_ONLY) -> None:
    """Write a page, and its figures as JSON beside it."""
    for ending, content in ((".html", page), (".json", msgspec.json.format(msgspec.json.encode(figures)))):
        with replacing(path.with_suffix(ending), mode) as file:
            file.write(content)


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
