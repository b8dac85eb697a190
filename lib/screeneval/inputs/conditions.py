"""The result, in each row of a table, of a condition in a rule."""

import re
from contextlib import suppress
from difflib import get_close_matches

import numpy as np

from screeneval.estimates import Array
from screeneval.inputs.codes import INDETERMINATE, MEANINGS, MISSING, NEGATIVE, POSITIVE, Codebook
from screeneval.inputs.identity import quotable
from screeneval.inputs.rules import ORDERINGS, Condition
from screeneval.inputs.table import Table
from screeneval.inputs.text import fold, parse_number

_STAND_IN = re.compile(
    r"n/?a|nan|null|<na>|[.?]|-9+|99+|unknown|missing|not (done|known|available)|pending|lost.*|refused"
    r"|inadequate|unsatisfactory|invalid|insufficient|failed|indeterminate|inconclusive"
)


def _declare(column: str) -> str:
    return f'Declare it in `codes`: {{"{column}": {{missing: [...]}}}}, or as `indeterminate`.'


def _check_scores(table: Table, column: str, scores: Array) -> None:
    """Stop if the lowest or highest score is a usual code for no score, and lies far from the others."""
    known = scores[~np.isnan(scores)]
    for end in (known.min(), known.max()) if known.size else ():
        if re.fullmatch(r"-1|-9+|-?(99+|88+|77+)\d?", f"{end:g}") and (others := known[known != end]).size:
            low, high = others.min(), others.max()
            if (end < 0 <= low and high > 5) or max(low - end, end - high) > 2 * (high - low) > 0:
                problem = f"{end:g} lies apart from the other scores, and may stand for none. {_declare(column)}"
                raise table.error(column, f"{problem} An empty list there keeps it.", np.argmax(scores == end))


def read_scores(table: Table, column: str, book: Codebook) -> Array:
    """A column's numbers, with NaN for what is missing or indeterminate."""
    scores = table.numbers(column, missing=list(book.unclear(column)), advice=_declare(column))
    if column not in book:
        _check_scores(table, column, scores)
    return scores


def _forms(text: str) -> set[str | float]:
    """A value as text and, if it is one, as a number."""
    with suppress(ValueError):
        return {fold(text), parse_number(text)}
    return {fold(text)}


def _another_grade(first: str, second: str) -> bool:
    """Whether two values that look alike are told apart by their numbers, or by a first letter, as in LSIL and HSIL.

    >>> _another_grade("cin1", "cin3"), _another_grade("cin 2", "cin2"), _another_grade("cin ii", "cin iii")
    (True, False, True)
    """
    numbers = [re.findall(r"\d+|\b[iv]+\b", each) for each in (first, second)]
    return numbers[0] != numbers[1] or first[:1] != second[:1]


def _check_values(table: Table, condition: Condition, found: dict[str, int], absent: list[str]) -> None:
    """Stop at a value of the rule that no row has, if none of them occurs or it looks like a slip for one that does."""
    column, shown = condition.column, quotable(condition.column, found or {"": 0}, len(table))
    for value in absent:
        others = [text for text in found if not _another_grade(text, fold(value))]
        near = get_close_matches(fold(value), set(others) - condition.values, n=1, cutoff=0.75)
        if near or len(absent) == len(condition.typed):
            hint = f" Did you mean {near[0]!r}?" if near else f" Its values are: {', '.join(sorted(found))}."
            raise table.error(column, f"no row has {value!r}, which the rule `{condition}` asks for.{hint * shown}")


def _among(table: Table, condition: Condition, book: Codebook, people: Array) -> Array:
    column, unclear = condition.column, book.unclear(condition.column)
    codes, cells = table.distinct(column)
    if len(cells) > 1000:
        raise table.error(column, f"{len(cells):,} different values are too many for `==` or `in`. Use a threshold.")
    table.check_cells(column, codes, cells, unclear)
    wanted, met = {value: _forms(value) for value in condition.typed}, set[str]()
    meanings, found, log = [], dict[str, int](), dict[tuple[str, int], int]()
    for at, (cell, count) in enumerate(zip(cells, np.bincount(codes, people).astype(int).tolist(), strict=True)):
        text = fold(table.shown(column, cell))
        hits = {value for value, forms in wanted.items() if forms & (_forms(text) | _forms(cell))}
        if declared := unclear.get(text) or unclear.get(fold(cell)):
            meaning = MEANINGS.index(declared)
        elif hits or not table.is_missing(column, cell, ()):
            meaning, found[text] = POSITIVE if hits else NEGATIVE, found.get(text, 0) + count
        else:
            meaning = MISSING
        if meaning == NEGATIVE and _STAND_IN.fullmatch(text) and column not in book:
            problem = f"{text!r} may stand for no result. {_declare(column)} An empty list there makes it negative."
            raise table.error(column, problem, np.argmax(codes == at))
        meanings.append(meaning)
        met |= hits
        log[text or "(blank)", meaning] = log.get((text or "(blank)", meaning), 0) + count
    _check_values(table, condition, found, [value for value in condition.typed if value not in met])
    if found and quotable(column, found, len(table)):
        log |= {(fold(value), POSITIVE): 0 for value in wanted.keys() - met}
        book.log += [(str(condition), text, MEANINGS[meaning], count) for (text, meaning), count in sorted(log.items())]
    return np.asarray(np.array(meanings, dtype=np.int8)[codes])


def read_condition(table: Table, condition: Condition, book: Codebook, people: Array, scores: Array | None) -> Array:
    """Positions in `MEANINGS`. A comparison with a threshold needs the column's `scores`."""
    column = condition.column
    if condition.relation == "in":
        return _among(table, condition, book, people)
    if not condition.relation or scores is None:
        return np.asarray(book.read(table, column, people).codes)
    results = ORDERINGS[condition.relation](scores, condition.threshold) * np.int8(POSITIVE)
    results[np.isnan(scores)] = MISSING
    if failed := [value for value, meaning in book.unclear(column).items() if meaning == "indeterminate"]:
        codes, cells = table.distinct(column)
        results[
            np.array([bool({fold(cell), fold(table.shown(column, cell))} & {*failed}) for cell in cells])[codes]
        ] = INDETERMINATE
    counts = np.bincount(results, people, len(MEANINGS)).astype(int).tolist()
    texts = ("not met", "no score", "declared", "met")
    book.log += [(str(condition), *each) for each in zip(texts, MEANINGS, counts, strict=True) if each[-1]]
    return np.asarray(results)
