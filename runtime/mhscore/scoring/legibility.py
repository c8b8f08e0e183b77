"""Find text that the model cannot read, so that it never passes for text with nothing in it."""

import re
import unicodedata
from collections.abc import Sequence

from mhscore.encoder import Floats
from mhscore.records import MAX_CHARACTERS, Problem
from mhscore.results import Unread
from mhscore.scheme import COLUMN, FOREIGN
from mhscore.sentences import Span

_LETTER = re.compile(r"[^\W\d_]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x01-\x08\x0e-\x1a\x7f\ufffd]")
_LINK = re.compile(r"(?:https?://|s?ftp://|file://|www\.|\\\\)\S+", re.I)
_FILE = re.compile(r"\s*+\S{1,300}\.(?:pdf|docx?|rtf|txt|tiff?|jpe?g|png)\s*", re.I)
# What databases and spreadsheets export in place of text.
_PLACEHOLDER = re.compile(r"\W{0,4}(?:null|\\N|nan?|(?P<lost>#n/a|#(?:name|value|ref|error)|[bc]lob|system\.byte))\W{0,4}", re.I)
_LATIN = re.compile("[A-Za-z\xc0-\u024f\u1e00-\u1eff\ufb00-\ufb06\uff21-\uff5a\U0001d400-\U0001d6a3]")
# WordPiece turns a word of over 100 characters into one unknown token; base64 is commonly wrapped at 64 or 76.
_ENCODED = re.compile(r"(?<![A-Za-z0-9+/])(?:[A-Za-z0-9]{100}|(?=[^/]{20})[A-Za-z0-9+/]{64})")
_MOST_CONTROL_SHARE = 0.05
_WORDS_FOR_A_READING = 3


def unreadable(text: str) -> Problem | None:
    """Why none of the text should reach the model."""
    if len(text) > MAX_CHARACTERS:
        return Problem("too_large")
    if problem := _garbled(text):
        return problem
    if not _LETTER.search(text) or _PLACEHOLDER.fullmatch(text):
        return Problem("empty")
    return _link_only(text)


def unreadable_turn(text: str, was_asked: bool) -> Problem | None:
    """A turn needs no letters, since "9" can be an answer."""
    if problem := _garbled(text):
        return problem
    if placeholder := _PLACEHOLDER.fullmatch(text):
        return Problem("binary" if placeholder["lost"] else "empty")
    if not any(map(str.isalnum, text)):
        return Problem("symbols_only" if was_asked and "So" in map(unicodedata.category, text) else "empty")
    return _link_only(text) if _LETTER.search(text) else None


def _garbled(text: str) -> Problem | None:
    if _SURROGATE.search(text):
        return Problem("invalid_encoding")
    if "\0" in text or len(_CONTROL.findall(text)) > max(2, _MOST_CONTROL_SHARE * len(text)):
        return Problem("binary")
    return None


def _link_only(text: str) -> Problem | None:
    if _FILE.fullmatch(text) or not _LETTER.search(_LINK.sub("", text)):
        return Problem("link_only")
    return None


def unread_sentences(text: str, spans: Sequence[Span], probabilities: Floats) -> tuple[list[Unread], bool]:
    """Return the stretches that were not read, and whether enough else was to call the record scored."""
    unread: list[Unread] = []
    words_read, previous = 0, None
    for (start, end), foreign in zip(spans, probabilities[:, COLUMN[FOREIGN]].tolist(), strict=True):
        sentence = text[start:end]
        reason = _reason(sentence, foreign)
        if reason is None:
            words_read += sentence.count(" ") + 1
        elif reason == previous:
            unread[-1]["end"] = end
        else:
            unread.append(Unread(start=start, end=end, reason=reason))
        previous = reason
    return unread, not unread or words_read >= _WORDS_FOR_A_READING


def _reason(sentence: str, foreign: float) -> str | None:
    if _ENCODED.search(sentence) and _ENCODED.search(_LINK.sub("", sentence)):
        return "binary"
    if foreign >= 0.5 and _LETTER.search(sentence):
        return "unsupported_language"
    # Other scripts reach the model as unknown tokens, or not at all.
    if not sentence.isascii() and len(_LETTER.findall(_LATIN.sub("", sentence))) > 2:
        return "unsupported_language"
    return None
