"""The one error that users are meant to see."""

import errno


class InputError(ValueError):
    """Bad input. The message names the cause and what to do about it."""

    def _render_traceback_(self) -> list[str]:
        """Make Jupyter show the message without a traceback."""
        return [f"InputError: {self}"]


def explained(error: Exception) -> str:
    """An error's message, in plain words where the cause is a full disk."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"The disk is full ({error.strerror}): free some space for the report, and for temporary files."
    return str(error)


def missing_font(characters: str) -> InputError:
    """The error for text that would be printed as an empty box."""
    codes = " ".join(f"U+{ord(character):04X}" for character in characters)
    return InputError(
        f"No font on this computer has {characters!r} ({codes}). "
        "Install one that does, such as a Noto font, or change the text."
    )
