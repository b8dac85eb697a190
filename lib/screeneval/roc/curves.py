"""Empirical ROC curves and summaries of their left-hand end."""

from collections.abc import Iterable

import numpy as np

from screeneval.estimates import Array
from screeneval.roc.auc import running_total

Curve = tuple[Array, Array]


def roc_curve(noncancer: Array, cancer: Array) -> Curve:
    """The false- and true-positive fractions at every threshold, from (0, 0) to (1, 1).

    >>> [axis.tolist() for axis in roc_curve(np.array([0.75, 0.25]), np.array([0.5, 0.5]))]
    [[0.0, 0.25, 1.0], [0.0, 0.5, 1.0]]
    """
    origin = np.zeros_like(cancer[:1])
    return running_total(np.concatenate([origin, noncancer[::-1]])), running_total(
        np.concatenate([origin, cancer[::-1]])
    )


def left_end(noncancer: Array, cancer: Array, specificity: float) -> tuple[Array, Array]:
    """The partial AUC above a `specificity`, and the sensitivity at it, by linear interpolation.

    The area is not rescaled, so at most 1 - specificity. Where the curve rises vertically at that
    specificity, the sensitivity is that of the top.

    >>> np.round(left_end(np.array([0.75, 0.25]), np.array([0.5, 0.5]), specificity=0.9), 3).tolist()
    [0.01, 0.2]
    """
    fpf, tpf = roc_curve(noncancer, cancer)
    width, rise = noncancer[::-1], cancer[::-1]
    passed = np.clip((1 - specificity + 1e-13 - fpf[:-1]) / np.maximum(width, 1e-100), 0, 1)
    gained = passed * rise
    return (passed * width * (tpf[:-1] + gained / 2)).sum(axis=0), gained.sum(axis=0)


def average_curve(curves: Iterable[Curve]) -> Curve:
    """Average curves along lines of constant FPF + TPF, which keeps their mean AUC.

    >>> corner = (np.array([0, 0, 1]), np.array([0, 1, 1]))
    >>> chance = (np.array([0, 1]), np.array([0, 1]))
    >>> fpf, tpf = average_curve([corner, chance])
    >>> round(float(np.trapezoid(tpf, fpf)), 6)
    0.75
    """
    along = np.linspace(0, 2, 401)
    across = np.mean([np.interp(along, fpf + tpf, tpf - fpf) for fpf, tpf in curves], axis=0)
    return (along - across) / 2, (along + across) / 2
