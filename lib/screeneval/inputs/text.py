"""Text as people type it: files, names and numbers."""

import gzip
import re
import unicodedata
import zlib
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from bs4.dammit import UnicodeDammit

from screeneval.errors import InputError

MAX_BYTES = 500_000_000
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([, '’])\d{3}(\1\d{3})*(\.\d+)?")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")


def check_file(path: Path, limit: int = MAX_BYTES) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder, where one file is needed.")
    if not path.is_file():
        hint = " Separate folders with /, as in /mnt/c/Users on WSL." if "\\" in path.as_posix() else ""
        raise InputError(f"There is no file {path}.{hint}")
    if path.stat().st_size > limit:
        raise InputError(f"{path.name} is larger than the limit of {limit / 1e6:,.0f} MB for a file of its kind.")


def visible_entries(folder: Path) -> list[Path]:
    """What a folder of inputs holds, without hidden files and Excel's lock files."""
    return sorted(folder.glob("[!.~]*"))


def _unpacked(path: Path) -> bytes:
    try:
        with gzip.open(path) as stream:
            content = stream.read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path.name} cannot be opened as a gzipped file ({type(error).__name__}).") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path.name} unpacks to more than the limit of {MAX_BYTES / 1e6:,.0f} MB.")
    return content


def decoded(content: bytes) -> str:
    """Text in UTF-8, in any Unicode encoding with a byte-order mark, or in Windows-1252."""
    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def read_text(path: Path) -> str:
    text = decoded(_unpacked(path) if path.suffix.lower() == ".gz" else path.read_bytes())
    if "\0" in text:
        raise InputError(f"{path.name} is not plain text: it holds NUL characters. Save it as UTF-8.")
    return text


def tidy(text: str) -> str:
    """Text without stray spaces.

    >>> tidy("  dense\\u00a0 breasts ")
    'dense breasts'
    """
    return unicodedata.normalize("NFC", " ".join(text.split()))


def unquoted(cell: str) -> str:
    """Text without the apostrophe that keeps a spreadsheet from running it as a formula."""
    return re.sub(r"^'(?=[-=+@])", "", cell)


def _normal(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("−", "-").split())


def without_zero_decimals(text: str) -> str:
    """A whole number as it was before a spreadsheet or a statistics package saved it.

    >>> [without_zero_decimals(text) for text in ("1,0", ".00", "1.0E+00", "007", "1.10")]
    ['1', '0', '1', '007', '1.10']
    """
    whole = re.fullmatch(r"(-?\d+)?([.,]0+|[eE]\+0+)+", text)
    return (whole[1] or "0") if whole else text


def fold(text: str) -> str:
    """The form in which values are compared, blind to letter case, stray spaces and zero decimals.

    >>> fold(" Yes "), fold("1,0")
    ('yes', '1')
    """
    return text.lower() if text.isascii() and text.isalnum() else without_zero_decimals(_normal(text))


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else all of them.

    >>> suggestion("prevalance", ["prevalence", "power"])
    'Did you mean `prevalence`?'
    """
    by_fold = {fold(each): each for each in known}
    if nearest := get_close_matches(fold(name), by_fold, n=1):
        return f"Did you mean `{by_fold[nearest[0]]}`?"
    return f"The choices are: {', '.join(by_fold.values()) or 'none'}."


def parse_number(text: str, whole: bool = False) -> float:
    """A finite number. Raises ValueError, with the reason, where the text is none or could be two.

    >>> [parse_number(text) for text in ("5%", "0,05", "1e-3")], parse_number("3,624", whole=True)
    ([0.05, 0.05, 0.001], 3624.0)
    """
    typed = _normal(text)
    percent = typed.endswith("%") and not whole
    typed = typed.removesuffix("%").strip() if percent else typed
    if whole and re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+", typed):
        raise ValueError("could be a fraction or thousands; write a whole number without a point")
    if grouped := _GROUPED.fullmatch(typed):
        if not whole and re.fullmatch(r"[-+]?\d+,\d+", typed):
            raise ValueError("could have a decimal comma or a thousands comma; write it with a point, or with neither")
        typed = typed.replace(grouped[1], "")
    typed = typed.replace(",", ".")
    if not _NUMBER.fullmatch(typed) or not abs(number := float(typed)) < 1e300:
        raise ValueError("is not a number")
    if whole and not number.is_integer():
        raise ValueError("is not a whole number")
    return float(f"{number / 100:.15g}") if percent else number
