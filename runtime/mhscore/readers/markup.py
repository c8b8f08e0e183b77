"""The visible text of an RTF or HTML note."""

import re
from dataclasses import replace

from striprtf.striprtf import font_table_group, rtf_to_text

from mhscore.records import MAX_CHARACTERS, Problem, Record

_RTF = re.compile(r"\s*\{\\rtf")
_HTML_START = re.compile(r"\s*<(?:\?xml|!doctype|html|body|div|p|span|table|h[1-6]|[ou]l|font)[\s>]", re.I)
_HTML_INSIDE = re.compile(r"<(?:br ?/?|/(?:p|div|li|td))>", re.I)
_RTF_ASIDE = re.compile(r"(?<=\{)(?:\\\*)?\\(?:shp|shpinst|shptxt|footnote|header[lrf]?|footer[lrf]?)(?![a-z]) ?")
_LONGEST_FONT_TABLE = 20_000
_RTF_ESCAPE = re.compile(r"\\[\\{}]")


def extracted(record: Record) -> Record:
    """Replace markup with its text, to which offsets then refer."""
    text = record.text
    if record.problem or len(text) > MAX_CHARACTERS:
        return record
    if _RTF.match(text):
        return _from_rtf(record)
    if "ocf_blob" in text[-16:]:
        return _refused(record, "The note is a compressed Cerner blob; decompress it in the export.")
    if text.startswith("%PDF-"):
        return _refused(record, "The note is a PDF; export its text.")
    if (record.markup == "html" or _HTML_START.match(text) or _HTML_INSIDE.search(text)) and "\0" not in text:
        from mhscore.readers.html import html_text  # lxml is slow to import

        try:
            return _with_text(record, html_text(text), "html")
        except UnicodeError:
            return replace(record, problem=Problem("invalid_encoding"))
    return record


def _from_rtf(record: Record) -> Record:
    structure = _RTF_ESCAPE.sub("", record.text)
    # striprtf drops text boxes and footnotes, and is slow to rewrite links or search a damaged font table.
    rtf = _RTF_ASIDE.sub(r"\\par ", record.text.rstrip("\0 \r\n").removesuffix("ocf_blob").strip())
    rtf = rtf.replace("\\fldinst{", "\\fldinst {")
    if (fonts := font_table_group(rtf)).count("\\fcharset") > fonts.count(";") or len(fonts) > _LONGEST_FONT_TABLE:
        rtf = rtf.replace("\\fonttbl", "\\*\\fonts")
    rtf = "{" * structure.count("}") + rtf  # or it stops at the first document's end, and drops an addendum
    try:
        text = rtf_to_text(rtf, errors="replace").encode("utf-16", "surrogatepass").decode("utf-16")
    except (ValueError, LookupError, TypeError, OverflowError):
        return _refused(record, "The note's RTF is damaged.")
    if structure.count("{") > structure.count("}"):
        record = replace(record, gaps=(*record.gaps, (len(text), Problem("missing_part"))))
    return _with_text(record, text, "rtf")


def _with_text(record: Record, text: str, markup: str) -> Record:
    return replace(record, text=text, markup=markup, gaps=tuple((min(at, len(text)), why) for at, why in record.gaps))


def _refused(record: Record, message: str) -> Record:
    return replace(record, problem=Problem("unsupported_format", message))
