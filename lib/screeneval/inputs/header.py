"""The names of columns, and the row that holds them."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache

from screeneval.errors import InputError
from screeneval.inputs.convert import split_list
from screeneval.inputs.kinds import Names
from screeneval.inputs.text import fold, suggestion, tidy

HEADER_WITHIN = 50
MAX_ROWS = 10_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 250_000_000
IMRMC = {"reader": "readerID", "case": "caseID", "modality": "modalityID", "rating": "score"}
Rows = Sequence[Sequence[str]]
Required = Sequence[Names | Callable[[Collection[str]], list[str]]]
"""The columns that a table must have. A function gives some of them, in the light of a header's keys."""


class NoColumnError(InputError):
    """A table lacks a required `column`."""

    column = ""


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """The form in which column names are compared.

    >>> column_key(" Reader 1") == column_key("reader_1")
    True
    """
    return re.sub("[-_ ]+", "_", fold(name))


def resolve(names: Names, keys: Collection[str]) -> list[str]:
    """The columns that a parameter lists. Text that is exactly a column's name is that column.

    >>> resolve("a, b", ["a", "b"]), resolve("a or b", ["a", "b"]), resolve("a or b", ["a_or_b"])
    (['a', 'b'], ['a', 'b'], ['a or b'])
    """
    if not isinstance(names, str):
        return names
    items = [names] if column_key(names) in keys else map(str, split_list(names))
    return [name for item in items for name in ([item] if column_key(item) in keys else re.split(r"\s+or\s+", item))]


def absent(required: Required, row: Sequence[str]) -> list[str]:
    """The required columns that a row does not name."""
    keys = set(map(column_key, row)) - {""}
    lists = (names(keys) if callable(names) else resolve(names, keys) for names in required)
    return list(dict.fromkeys(name for names in lists for name in names if column_key(name) not in keys))


def header_row(rows: Rows, required: Required) -> int | None:
    """The first row that names all the required columns."""
    return next((at for at, row in enumerate(rows[:HEADER_WITHIN]) if not absent(required, row)), None)


def no_header(name: str, layouts: Iterable[Rows], required: Required) -> InputError:
    """The error for a file in which no way of reading it (a separator, or a sheet) has the required columns."""
    tried = [(rows[at], rows[at + 1 :]) for rows in layouts for at in range(len(rows[:HEADER_WITHIN]))]
    row, below = min(
        tried, key=lambda each: (len(absent(required, each[0])), -sum(map(bool, each[0]))), default=([], [])
    )
    cells = [tidy(cell) for cell in row if tidy(cell)]
    if not cells:
        return InputError(f"{name} is empty.")
    lacking, under = absent(required, row), {tidy(cell) for each in below for cell in each}
    # The row may be somebody's record. It is quoted only if it names two wanted columns, or reads as a header.
    is_header = len(absent(required, [])) - len(lacking) > 1 or (
        not any(cell in under or re.match(r"[-+.]?\d|\D*\d{3}", cell) for cell in cells) and len(cells) > 1
    )
    hint = suggestion(lacking[0], [cell[:60] for cell in cells[:40]]) if is_header else "Does it have a header?"
    error = NoColumnError(f"{name} has no column `{lacking[0]}` in a header row. {hint}")
    error.column = lacking[0]
    return error


def check_size(name: str, rows: int, columns: int) -> None:
    for noun, size, limit in (
        ("rows", rows, MAX_ROWS),
        ("columns", columns, MAX_COLUMNS),
        ("cells", rows * columns, MAX_CELLS),
    ):
        if size > limit:
            raise InputError(f"{name} has about {size:,} {noun}, and the limit is {limit:,}.")
