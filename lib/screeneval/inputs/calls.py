"""Each rating's decision: as it was given, by a threshold, or because the rating is itself a yes or a no."""

import numpy as np

from screeneval.errors import InputError
from screeneval.estimates import Array
from screeneval.inputs.rating_tables import RatingTables
from screeneval.inputs.table import Labels
from screeneval.inputs.text import fold, parse_number, suggestion


def _cut(text: str, labels: list[str]) -> float:
    """A threshold as a number or, among the `labels` of a scale, as a place."""
    try:
        return [*map(fold, labels)].index(fold(text)) + 1 if labels else parse_number(text)
    except ValueError:
        raise InputError(f"`threshold`: {text!r} is not {'in `scale`' if labels else 'a number'}.") from None


def read_calls(tables: RatingTables, modality: Labels, rating: Array, used: Array, alike: Array) -> Array:
    """1 for a call, 0 for none, and NaN for no decision. `alike` groups the `used` ratings by their scale."""
    calls, given, names = tables.values("call"), tables.settings.threshold, modality.categories.tolist()
    thresholds = {fold(name): text for name, text in given.items()} if isinstance(given, dict) else {}
    for name in thresholds.keys() - set(map(fold, names)):
        raise InputError(f"`threshold` names {name!r}, which is not a modality. {suggestion(name, names)}")
    if isinstance(given, str):
        if len(np.unique(alike % 3)) > 1 and len(names) > 1 and not tables.scale.labels:
            _check_one_scale(modality.codes[used], alike % 3, names)
        thresholds = dict.fromkeys(map(fold, names), given)
    for at, name in enumerate(names):
        rows = modality.codes == at
        if not (own := rating[used[rows[used]]]).size:
            continue
        low, high = own.min(), own.max()
        if text := thresholds.get(fold(name)):
            cut = _cut(text, [] if tables.values("plain")[rows].any() else list(tables.scale.labels or ()))
            if not low < cut <= high:
                raise InputError(
                    f"A `threshold` of {text} calls {'none' if cut > high else 'all'} of the ratings"
                    f"{name and f' with {name}'}. Give one on their scale, or one for each modality."
                )
        elif np.isnan(calls[rows]).all() and low < high and ((own == low) | (own == high)).all():
            cut = high
        else:
            _check_both(calls[used[rows[used]]], name)
            continue
        calls[rows] = np.where(np.isnan(rating[rows]), np.nan, rating[rows] >= cut)
    return calls


def _check_both(calls: Array, modality: str) -> None:
    if np.isnan(calls).any() and len(given := np.unique(calls[~np.isnan(calls)])) == 1:
        said, meant = ("yes", "negative") if given[0] else ("no", "positive")
        raise InputError(
            f"The decisions{modality and f' with {modality}'} are all {said} or blank. If a blank is the other answer, "
            f'list "" as `{meant}` for that column in `codes`.'
        )


def _check_one_scale(modality: Array, scale: Array, names: list[str]) -> None:
    usual = {names[at]: np.bincount(scale[modality == at]).argmax() for at in np.unique(modality)}
    if len(set(usual.values())) > 1:
        example = ", ".join(f"{name}: ..." for name in usual)
        raise InputError(f"The modalities' ratings are on different scales. Give `threshold` for each: {{{example}}}.")
