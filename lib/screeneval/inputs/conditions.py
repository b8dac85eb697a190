"""The result, in each row of a table, of a condition in a rule."""

import re
from collections import Counter
from contextlib import suppress
from difflib import get_close_matches
from itertools import product

import numpy as np

from screeneval.estimates import Array
from screeneval.inputs.codes import MEANINGS, MISSING, NEGATIVE, POSITIVE, Codebook
from screeneval.inputs.identity import quotable
from screeneval.inputs.rules import ORDERINGS, Condition
from screeneval.inputs.table import Table
from screeneval.inputs.text import fold, parse_number

_STAND_IN = re.compile(
    r"n/?a|nan|null|<na>|[.?]|-9+|99+|unknown|missing|not (done|known|available)|pending|lost.*|refused"
    r"|inadequate|unsatisfactory|invalid|insufficient|failed|indeterminate|inconclusive"
)


def _declare(column: str) -> str:
    return f'Declare it in `codes`: {{"{column}": {{missing: [...]}}}}, or with another meaning.'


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
    scores = table.numbers(column, missing=list(book.overriding(column)), advice=_declare(column))
    if not book.keeps_all(column):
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


def _check_absent(table: Table, condition: Condition, found: dict[str, int], absent: list[str], vital: bool) -> None:
    """Stop at a value of the rule that no row has, if it looks like a slip, or if a `vital` list has no other."""
    shown = bool(found) and quotable(condition.column, found, len(table))
    for value in absent:
        others = [text for text in found if not _another_grade(text, fold(value))]
        near = get_close_matches(fold(value), set(others) - condition.values, n=1, cutoff=0.75)
        if near or (vital and len(absent) == len(condition.typed)):
            hint = f" Its values are {', '.join(map(repr, sorted(found)))}. For several, use `in [...]`."
            hint = f" Did you mean {near[0]!r}?" if near and not value.endswith("+") else hint
            problem = f"no row has {value!r}, which the rule `{condition}` asks for.{hint * shown}"
            raise table.error(condition.column, problem)


def _check_unlisted(table: Table, condition: Condition, text: str, row: int | np.integer) -> None:
    """Stop at a value that is not in a rule's list, but may be no result or hold one that is."""
    column, effect = condition.column, "negative" if condition.relation == "in" else "positive"
    if _STAND_IN.fullmatch(text):
        problem = f"{text!r} may stand for no result. {_declare(column)} An empty list there makes it {effect}."
        raise table.error(column, problem, row)
    if condition.values & set(map(fold, re.split(r"[,;/+&](?=\s*\w)| and ", text))):
        problem = (
            f"{table.quoted(column, text, [text])} holds a value of the rule `{condition}` among others. Add it to the "
            f"list in quotes. Or give the column an empty list of `missing` values in `codes`, which makes it {effect}."
        )
        raise table.error(column, problem, row)


def _among(table: Table, condition: Condition, book: Codebook, people: Array, vital: bool) -> Array:
    column, declared = condition.column, book.overriding(condition.column)
    codes, cells = table.distinct(column)
    if len(cells) > 1000:
        raise table.error(column, f"{len(cells):,} different values are too many for `==` or `in`. Use a threshold.")
    table.check_cells(column, codes, cells, declared)
    wanted, met = {value: _forms(value) for value in condition.typed}, set[str]()
    meanings, found, log = [], Counter[str](), Counter[tuple[str, int]]()
    for at, (cell, count) in enumerate(zip(cells, np.bincount(codes, people).astype(int).tolist(), strict=True)):
        text, absent = fold(table.shown(column, cell)), table.is_missing(column, cell, ())
        hits = {value for value, forms in wanted.items() if forms & (_forms(text) | _forms(cell))}
        own = declared.get(text) or declared.get(fold(cell))
        if own and (own in ("missing", "indeterminate") or (not hits and (absent or _STAND_IN.fullmatch(text)))):
            meaning = MEANINGS.index(own)
        elif hits or not absent:
            meaning = POSITIVE if bool(hits) == (condition.relation == "in") else NEGATIVE
            found[text] += count
            if not hits and not book.keeps_all(column):
                _check_unlisted(table, condition, text, np.argmax(codes == at))
        else:
            meaning = MISSING
        meanings.append(meaning)
        met |= hits
        log[text or "(blank)", meaning] += count
    unmet = [value for value in condition.typed if value not in met]
    _check_absent(table, condition, found, unmet, vital)
    if unmet:
        book.notes.append(
            f"No row has {' or '.join(unmet)}, which the rule {condition} lists. Check how the file spells it."
        )
    if found and quotable(column, found, len(table)):
        book.log += [(str(condition), text, MEANINGS[meaning], count) for (text, meaning), count in sorted(log.items())]
    return np.asarray(np.array(meanings, dtype=np.int8)[codes])


def read_condition(
    table: Table, condition: Condition, book: Codebook, people: Array, scores: Array | None, vital: bool
) -> Array:
    """Positions in `MEANINGS`. A comparison with a threshold needs the column's `scores`.

    Some row must meet a `vital` one.
    """
    column = condition.column
    if condition.values:
        return _among(table, condition, book, people, vital)
    if not condition.relation or scores is None:
        return np.asarray(book.read(table, column, people).codes)
    results, unscored = ORDERINGS[condition.relation](scores, condition.threshold) * np.int8(POSITIVE), np.isnan(scores)
    if vital and not results.any():
        raise table.error(column, f"no row meets `{condition}`. Check the threshold, and the scale of the scores.")
    results[unscored] = MISSING
    if declared := book.overriding(column):
        codes, cells = table.distinct(column)
        for at in np.unique(codes[unscored]):
            own = declared.get(fold(table.shown(column, cells[at]))) or declared.get(fold(cells[at]), "missing")
            results[codes == at] = MEANINGS.index(own)
    counts = np.bincount(results + len(MEANINGS) * unscored, people).astype(int).tolist()
    kinds = product(("a score", "no score"), MEANINGS)
    book.log += [(str(condition), *kind, count) for kind, count in zip(kinds, counts, strict=False) if count]
    return np.asarray(results)
