"""What a file's rows hold, and whether that is what was asked for."""

from collections import Counter

from mhscore.readers.epic import split_columns
from mhscore.readers.fhir import is_document
from mhscore.readers.fields import FieldError, Fields, ambiguous, find, is_certain, is_turns, listing, resolver
from mhscore.readers.rows import Row
from mhscore.readers.turns import looks_listed

_MOST_NAMES = 1000
_ROWS_WEIGHED = 200
_WORDS_IN_PROSE = 5


class Census:
    def __init__(self, source: str, request: Fields) -> None:
        self.source = source
        self.request = request
        self.rows = self.documents = self.split_rows = 0
        self._names: dict[str, None] = {}
        self._texts: Counter[str] = Counter()
        self._words: Counter[str] = Counter()
        self._ambiguity: FieldError | None = None
        self._resolve = resolver(request)

    def see(self, row: Row) -> None:
        self.rows += 1
        names = tuple(row.values)
        if len(self._names) < _MOST_NAMES:
            self._names.update(dict.fromkeys(names))
        if is_document(row):
            self.documents += 1
            return
        try:
            text = self._resolve(names).text
        except FieldError as error:
            self._ambiguity, text = error, None
        # A field called "turns" may only count them.
        if text and not (is_turns(text) and not looks_listed(row.values[text])):
            self._texts[text] += 1
            self.split_rows += split_columns(names) is not None
        if self.rows <= _ROWS_WEIGHED:
            self._words.update({name: cell.count(" ") for name, cell in row.values.items() if isinstance(cell, str)})

    @property
    def text_field(self) -> str | None:
        """One field for the whole file: a row that lacks it is not scored from some other field."""
        ranks = {name: (is_certain(name), not is_turns(name), count) for name, count in self._texts.items()}
        return self.request.text or max(ranks, key=ranks.__getitem__, default=None)

    def check(self) -> None:
        if not self.rows:
            raise FieldError(f"{self.source} holds no records.")
        if not self._names:
            return  # every row is unreadable, and says why
        request, names = self.request, [*self._names]
        if not (self._texts and (request.text or is_certain(self.text_field or ""))):
            self._check_guess()
        if not self._texts and not self.documents:
            wanted = f"field {request.text}" if request.text else "text field with a usual name"
            raise FieldError(f"{self.source} has no {wanted}; its fields are {listing(names)}: name one with --text-field.")
        for name in (request.id, request.person, request.time, *request.keep):
            if name and not find(name, names):
                raise FieldError(f"{self.source} has no field {name}; its fields are {listing(names)}.")

    def _check_guess(self) -> None:
        """A column called "comments" is not the note when another column holds far more words."""
        if self._ambiguity:
            raise self._ambiguity
        if self._texts and (guess := self.text_field) and not is_turns(guess):
            least = max(2 * self._words[guess], _WORDS_IN_PROSE * min(self.rows, _ROWS_WEIGHED))
            if rivals := [name for name, words in self._words.items() if words > least]:
                raise ambiguous([guess, *rivals])
