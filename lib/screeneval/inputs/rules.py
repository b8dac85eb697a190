"""Rules such as `reader_1 or ai_score >= 53.4`. They are parsed here, and never run as code."""

import operator
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NoReturn

import numpy as np

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.codes import INDETERMINATE, MISSING, NEGATIVE, POSITIVE
from screeneval.inputs.header import column_key, resolve
from screeneval.inputs.kinds import Names
from screeneval.inputs.text import fold, parse_number

MAX_LENGTH, MAX_DEPTH = 2000, 20
ORDERINGS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_SPELLINGS = {"≥": ">=", "≤": "<=", "≠": "!=", "=": "==", "<>": "!="}
_TOKEN = re.compile(
    r"""\s*(?:`(?P<name>[^`]+)`|"(?P<text>[^"]*)"|'(?P<text2>[^']*)'|(?P<mark>[<>=!]=|<>|[<>=≥≤≠()\[\],;])"""
    r"""|(?P<word>[^\s`"'<>=!≥≤≠()\[\],;&|~]+)|(?P<stray>\S))"""
)
_OPPOSITE = np.array([POSITIVE, MISSING, INDETERMINATE, NEGATIVE], np.int8)


@dataclass(frozen=True)
class Condition:
    """A column's own result, or with a `relation` its comparison with a `threshold` or with some `values`."""

    key: str
    relation: str = ""
    threshold: float = 0
    values: frozenset[str] = frozenset()
    column: str = field(default="", compare=False)
    typed: tuple[str, ...] = field(default=(), compare=False)

    def __str__(self) -> str:
        if self.values and not self.typed[1:]:
            return f"{self.column} {'==' if self.relation == 'in' else '!='} {self.typed[0]}"
        if self.values:
            return f"{self.column} {self.relation} [{', '.join(self.typed)}]"
        return " ".join(filter(None, [self.column, self.relation, *self.typed]))


@dataclass(frozen=True)
class Joined:
    """The `or` or the `and` of its `parts`, or the `not` of its one part."""

    word: str
    parts: tuple["Rule", ...]

    def __str__(self) -> str:
        texts = [f"({part})" if isinstance(part, Joined) and part.word != "not" else str(part) for part in self.parts]
        return f"not {texts[0]}" if self.word == "not" else f" {self.word} ".join(texts)


Rule = Condition | Joined


def conditions(*rules: Rule) -> list[Condition]:
    """Those that some rules are made of, each once."""
    found = (each for rule in rules for each in ([rule] if isinstance(rule, Condition) else conditions(*rule.parts)))
    return list(dict.fromkeys(found))


def evaluate(rule: Rule, results: Mapping[Condition, Array]) -> Array:
    """Positions in `MEANINGS`, by three-valued logic: `a or b` is positive if `a` is, whatever `b`."""
    if isinstance(rule, Condition):
        return results[rule]
    parts = [evaluate(part, results) for part in rule.parts]
    return np.asarray(
        _OPPOSITE[parts[0]] if rule.word == "not" else (np.max if rule.word == "or" else np.min)(parts, 0)
    )


def implies(first: Rule, second: Rule) -> bool:
    """Whether the rules' own form shows that whoever is positive on the first is so on the second.

    >>> implies(parse("a and score > 60", ()), parse("b or score >= 50", ()))
    True
    """
    match first, second:
        case Joined("or", parts), _:
            return all(implies(part, second) for part in parts)
        case _, Joined("and", parts):
            return all(implies(first, part) for part in parts)
        case Joined("not", (own,)), Joined("not", (other,)):
            return implies(other, own)
        case Condition() as own, Condition() as other if (own.key, own.relation[:1]) == (other.key, other.relation[:1]):
            if own.relation not in ORDERINGS:
                return own.values >= other.values if own.relation == "not in" else own.values <= other.values
            return own == other or bool(ORDERINGS[other.relation](own.threshold, other.threshold))
    wider = isinstance(second, Joined) and second.word == "or" and any(implies(first, part) for part in second.parts)
    return wider or (isinstance(first, Joined) and first.word == "and" and any(implies(p, second) for p in first.parts))


def _joined(word: str, parts: list[Rule]) -> Rule:
    return Joined(word, tuple(parts)) if len(parts) > 1 else parts[0]


class _Parser:
    """Recursive descent. `not` binds before `and`, and `and` before `or`."""

    def __init__(self, text: str, label: str) -> None:
        self.text, self.label, self.at = text, label, 0
        self.tokens = [*self._tokens(), ("end", "", len(text))]

    def _tokens(self) -> Iterator[tuple[str, str, int]]:
        for found in _TOKEN.finditer(self.text):
            kind = str(found.lastgroup)
            text, keyword = found[kind], kind == "word" and found[kind].lower() in ("and", "or", "not", "in")
            if kind == "mark" or keyword:
                yield "mark", _SPELLINGS.get(text, text.lower()), found.start(kind)
            else:
                yield kind.rstrip("2"), text, found.start(kind)

    def fail(self, problem: str, back: int = 0) -> NoReturn:
        kind, text, place = self.tokens[self.at - back]
        if kind == "stray":
            problem = (
                f"this {text} is not closed" if text in "`\"'" else f"write `and`, `or` or `not` in place of {text}"
            )
        raise InputError(f"{self.label}: {problem}.\n  {self.text}\n  {' ' * place}^")

    def take(self, *marks: str) -> str:
        kind, text, _ = self.tokens[self.at]
        found = kind == "mark" and text in marks
        self.at += found
        return text if found else ""

    def close(self, mark: str) -> None:
        if not self.take(mark):
            self.fail(f"{mark} is expected here")

    def phrase(self, quoted: str, what: str) -> str:
        """Something in quotes, or else the words up to the next mark."""
        start = self.at
        if self.tokens[start][0] == quoted:
            self.at += 1
        else:
            while self.tokens[self.at][0] == "word":
                self.at += 1
        if self.at == start:
            self.fail(f"{what} is expected here")
        return " ".join(text for _, text, _ in self.tokens[start : self.at])

    def series(self, word: str, depth: int) -> Rule:
        parts: list[Rule] = []
        while not parts or self.take(word):
            parts.append(self.series("and", depth) if word == "or" else self.single(depth))
        return _joined(word, parts)

    def single(self, depth: int) -> Rule:
        if depth > MAX_DEPTH:
            self.fail(f"a rule may be nested at most {MAX_DEPTH} deep")
        if self.take("not"):
            return Joined("not", (self.single(depth + 1),))
        if self.take("("):
            rule = self.series("or", depth + 1)
            self.close(")")
            return rule
        return self.condition(self.phrase("name", "a column's name (in backticks, if it is odd)"))

    def condition(self, column: str) -> Rule:
        key, relation = column_key(column), self.take(*ORDERINGS, "==", "!=", "in", "not")
        if not relation:
            return Condition(key, column=column)
        if relation in ORDERINGS:
            typed = self.phrase("text", "a number")
            if self.tokens[self.at][1] == "," and self.tokens[self.at + 1][1].isdecimal():
                self.fail("write the threshold with a decimal point")
            try:
                return Condition(key, relation, parse_number(typed), column=column, typed=(typed,))
            except ValueError as error:
                self.fail(f"the threshold {error}. For labels, use `in [...]`", back=len(typed.split()) or 1)
        values = self.values(relation)
        relation = "not in" if relation in ("!=", "not") else "in"
        return Condition(key, relation, values=frozenset(map(fold, values)), column=column, typed=tuple(values))

    def values(self, relation: str) -> list[str]:
        if relation in ("==", "!="):
            value = self.phrase("text", "a value")
            if self.tokens[self.at][:2] == ("mark", ","):
                self.fail("for several values, use `in [...]`")
            return [value]
        if relation == "not":
            self.close("in")
        end = {"[": "]", "(": ")"}.get(self.take("[", "(")) or self.fail("a list in [ ] is expected here")
        values: list[str] = []
        while not values or self.take(",", ";"):
            values.append(self.phrase("text", "a value"))
        self.close(end)
        return values


def parse(names: Names, keys: Collection[str], label: str = "A rule") -> Rule:
    """A column, a list that is positive if any item is, or a rule. Text that is exactly one of `keys` is that column.

    >>> str(parse("hpv AND not(type == 16 or `cyto (2)` in [lsil,hsil])", ()))
    'hpv and not (type == 16 or cyto (2) in [lsil, hsil])'
    """
    if len(str(names)) > MAX_LENGTH:
        raise InputError(f"{label} is longer than the limit of {MAX_LENGTH:,} characters.")
    if isinstance(names, str) and column_key(names) in keys:
        return Condition(column_key(names), column=names)
    if isinstance(names, str):
        listed = resolve(names, keys)
        if not (listed and (names.lstrip()[:1] == "[" or all(column_key(each) in keys for each in listed))):
            parser = _Parser(" ".join(names.split()), label)
            parts: list[Rule] = []
            while not parts or parser.take(",", ";"):
                parts.append(parser.series("or", 0))
            if parser.tokens[parser.at][0] != "end":
                parser.fail("`and` or `or` is expected here. A name with punctuation needs backticks")
            return _joined("or", parts)
        names = listed
    if not names:
        raise InputError(f"{label} must name a column.")
    return _joined("or", [parse(each, keys, label) for each in names])
