"""FHIR R4 `DocumentReference` resources."""

import base64
from email.message import Message

import msgspec
from msgspec import Struct

from mhscore.readers.decoding import encoding_of
from mhscore.readers.markup import extracted
from mhscore.readers.rows import Row
from mhscore.readers.values import identifier
from mhscore.records import Problem, Record

_MARKUP = {
    "text/plain": None,
    "text/markdown": None,
    "text/rtf": None,  # known by its first characters
    "application/rtf": None,
    "text/html": "html",
    "application/xhtml+xml": "html",
}


class _Attachment(Struct, rename="camel"):
    content_type: str = "text/plain"
    data: str = ""
    url: str = ""
    title: str = ""

    @property
    def header(self) -> Message:
        header = Message()
        header["content-type"] = self.content_type
        return header


class _Content(Struct):
    attachment: _Attachment


class _Subject(Struct):
    reference: str | None = None


class _Document(Struct, rename="camel"):
    status: str = ""
    doc_status: str = ""
    date: str | None = None
    subject: _Subject | None = None
    content: list[_Content] = []


def is_document(row: Row) -> bool:
    return row.values.get("resourceType") == "DocumentReference"


def read_document(row: Row) -> Record:
    name = identifier(row.values.get("id"))
    try:
        document = msgspec.convert(row.values, _Document)
    except (msgspec.ValidationError, UnicodeError):
        return Record(id=name, problem=Problem("malformed", "The row is not a valid DocumentReference."))
    person = identifier(document.subject and document.subject.reference)
    time = identifier(document.date)
    attachments = [content.attachment for content in document.content]
    parts = [extracted(_body(attachment)) for attachment in attachments]
    read = [(attachment, part) for attachment, part in zip(attachments, parts, strict=True) if not part.problem]

    problem = None
    if document.status in ("entered-in-error", "superseded") or document.doc_status == "entered-in-error":
        problem = Problem("withdrawn")
    elif not read:
        problem = parts[0].problem if parts else Problem("empty")
    text = "\n\n".join({" ".join(part.text.split()): part.text for _, part in read}.values())
    missing = [Problem("missing_part") for _, part in read if part.gaps] + [
        part.problem
        for attachment, part in zip(attachments, parts, strict=True)
        if part.problem and not any(_is_another_format(attachment, other) for other, _ in read)
    ]
    markup = next((part.markup for _, part in read if part.markup), None)
    gaps = tuple((len(text), why) for why in missing)
    return Record(text, name, person=person, time=None if time is None else str(time), markup=markup, problem=problem, gaps=gaps)


def _is_another_format(unread: _Attachment, read: _Attachment) -> bool:
    """FHIR defines repeated `content` as one document in several formats, but servers also put enclosures there."""
    return "" != unread.title == read.title and unread.header.get_content_type() != read.header.get_content_type()


def _body(attachment: _Attachment) -> Record:
    if not attachment.data:
        return Record(problem=Problem("link_only" if attachment.url else "empty"))
    header = attachment.header
    if header.get_content_type() not in _MARKUP:
        return Record(problem=Problem("unsupported_format", "The attachment is not plain text, HTML or RTF."))
    try:
        data = base64.b64decode("".join(attachment.data.split()), validate=True)
    except ValueError:
        return Record(problem=Problem("malformed", "The attachment is not valid base64."))
    try:
        text = data.decode(header.get_content_charset() or encoding_of(data))
    except (ValueError, LookupError):
        return Record(problem=Problem("invalid_encoding"))
    return Record(text.removeprefix("\ufeff"), markup=_MARKUP[header.get_content_type()])
