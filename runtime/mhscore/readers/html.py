"""HTML to text, with a line for each block and tick boxes kept."""

import re
from collections.abc import Mapping
from typing import Any

from lxml import etree
from lxml.html import defs

_BLOCKS = (defs.block_tags | defs.html5_tags | {"body", "br", "title", "option"}) - {"td", "th", "del", "ins", "mark", "time"}
_HIDDEN = ("script", "style")
_KNOWN = "|".join(sorted(defs.tags | {"main"}))
_ATTRIBUTE = r"""[\w:.-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)|checked|selected|disabled|readonly|nowrap|hidden"""
# A parser would take "<i want to die>" for a tag, and drop it.
_NOT_A_TAG = re.compile(rf"<(?!/?(?:{_KNOWN}|\w++:\w++)(?:\s++(?:{_ATTRIBUTE}))*+\s*+/?>|!--|!doctype|!\[(?:end)?if|\?xml)", re.I)
_SPACE = re.compile(r"[ \t\r\n\f]+")


class _Text:
    """An lxml parser target. It builds no tree, so depth costs nothing."""

    def __init__(self) -> None:
        self.lines: list[list[str]] = [[]]
        self.hidden = self.preformatted = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._edge(tag, 1)
        if tag == "input" and attributes.get("type", "").lower() in ("checkbox", "radio"):
            self.data(" [x] " if "checked" in attributes else " [ ] ")
        elif tag == "input" and attributes.get("type", "text").lower() == "text":
            self.data(f" {attributes.get('value', '')} ")

    def end(self, tag: str) -> None:
        self._edge(tag, -1)

    def data(self, text: str) -> None:
        if not self.hidden:
            first, *others = text.split("\n") if self.preformatted else [text]
            self.lines[-1].append(first)
            self.lines += ([line] for line in others)

    def close(self) -> str:
        return "\n".join(filter(None, (_SPACE.sub(" ", "".join(line)).strip() for line in self.lines)))

    def _edge(self, tag: str, step: int) -> None:
        self.hidden += step * (tag in _HIDDEN)
        self.preformatted += step * (tag in ("pre", "textarea"))
        if tag in _BLOCKS:
            self.lines.append([])
        elif tag in ("td", "th"):
            self.data(" ")


def html_text(html: str) -> str:
    # Left open, these would hide the rest of the note.
    for opening, closing in (("<!--", "-->"), *((f"<{tag}", f"</{tag}") for tag in _HIDDEN)):
        closed = max((match.end() for match in re.finditer(closing, html, re.I)), default=0)
        html = html[:closed] + re.sub(opening, "&lt;" + opening[1:], html[closed:], flags=re.I)
    target: Any = _Text()
    parser = etree.HTMLParser(target=target, encoding="utf-8", huge_tree=True)
    parser.feed(_NOT_A_TAG.sub("&lt;", html or " ").encode())
    return str(parser.close())
