"""Reader studies with a known answer: binormal ratings with reader and case effects, after Roe and Metz."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from screeneval.roc.auc import placements
from screeneval.roc.curves import left_end
from screeneval.roc.readers import Cases, Reading

SPECIFICITY = 0.9
FIVE_POINTS = ndtri([0.45, 0.75, 0.92, 0.985])
DESIGNS = {
    "ordinary": ("simple", "stratified", "split plot", "weighted", "clustered"),
    "hard": ("simple", "simple", "stratified", "thin stratum", "thin cancers", "split plot", "weighted", "clustered"),
}


@dataclass(frozen=True)
class Scenario:
    """The second modality's AUC is lower by `loss`. `shared` is the part of a rating's variance that is the case's."""

    design: str
    readers: int
    cancers: int
    others: int
    auc: float
    loss: float
    slope: float
    five_points: bool
    shared: float
    reader_sd: float
    few: int
    common: float = 0.7  # the part of each effect that the modalities have in common
    lean: float = 0  # the SD of readers' thresholds, for decisions only

    @classmethod
    def drawn(cls, rng, grid):
        def between(low, high):
            return round(np.exp(rng.uniform(np.log(low), np.log(high))))

        hard, design = grid == "hard", str(rng.choice(DESIGNS[grid]))
        readers = (4, 6, 10) if design == "split plot" else (1, 1, 2, 3, 5, 10) if hard else (1, 5, 6, 10)
        few = between(2, 15) if design.startswith("thin") else int(rng.choice([5, 10, 25])) if hard else 60
        return cls(
            design,
            int(rng.choice(readers)),
            between(25, 60) if hard else between(70, 150),
            between(40, 200) if hard else between(120, 250),
            round(rng.uniform(0.85, 0.97) if hard else rng.uniform(0.72, 0.88), 3),
            float(rng.choice([0, 0.05])),
            round(rng.uniform(0.6, 1), 2),
            bool(rng.integers(2)),
            round(rng.uniform(0.3, 0.8), 2),
            round(rng.uniform(0.08, 0.45), 2),
            few,
        )

    @property
    def _spread(self):
        return sqrt(self.slope**-2 + (self.readers > 1) * self.reader_sd**2)

    def summaries(self, separation, one=False):
        """The AUC, the partial AUC and the sensitivity of the mean reader, or of `one` with just this separation."""
        cuts = np.concatenate([[-np.inf], FIVE_POINTS if self.five_points else np.linspace(-5, 5, 2001), [np.inf]])
        others, cancers = (
            np.diff(ndtr(cuts)),
            np.diff(ndtr((cuts - separation) / (1 / self.slope if one else self._spread))),
        )
        area, sensitivity = left_end(others, cancers, SPECIFICITY)
        return np.array([placements(others, cancers)[1] @ cancers, area / (1 - SPECIFICITY), sensitivity])

    @cached_property
    def separations(self):
        aucs = self.auc, self.auc - self.loss
        return np.array([brentq(lambda each, auc=auc: self.summaries(each)[0] - auc, 0, 12) for auc in aucs])

    @cached_property
    def truths(self):
        return np.array([self.summaries(each) for each in self.separations])

    @property
    def threshold(self):
        return 3.5 if self.five_points else FIVE_POINTS[2]

    @property
    def decided(self):
        """Each modality's sensitivity and specificity above the `threshold`."""
        lean, cut = (self.readers > 1) * self.lean, FIVE_POINTS[[2, 2]]
        return ndtr((self.separations - cut) / np.hypot(self._spread, lean)), ndtr(cut / np.hypot(1, lean))

    def _cases(self, rng):
        """A case set, and each case's difficulty. A clinical score, correlated 0.7 with that, gives the strata."""
        size, classes = self.cancers + self.others, (np.array([False, True]), np.ones(2))
        cancer, noise = np.arange(size) >= self.others, rng.normal(size=size)
        if self.design == "clustered":  # a cluster has cases of both classes, and 40% of their difficulty
            cluster = np.arange(size) % self.few
            difficulty = sqrt(0.4) * rng.normal(size=self.few)[cluster] + sqrt(0.6) * noise
            return Cases(cancer.astype(int), *classes, cluster=cluster), difficulty
        if self.design in ("simple", "split plot"):
            return Cases(cancer.astype(int), *classes), noise
        if self.design == "thin cancers":  # the quarter that is hardest to see has `few` cases
            subtle = np.arange(size) >= size - self.few
            ends = np.where(cancer, np.where(subtle, [[0], [0.25]], [[0.25], [1]]), [[0], [1]])
            cases = Cases(cancer + 1 * subtle, np.arange(3) > 0, np.array([1, 0.75, 0.25]))
            return cases, 0.7 * ndtri(rng.uniform(*ends)) + sqrt(0.51) * noise
        usual = self.few if self.design == "thin stratum" else self.others // 2
        suspicious = rng.random(size) < 0.5 if self.design == "weighted" else np.arange(size) >= usual
        ends = np.where(cancer, [[0], [1]], np.where(suspicious, [[0.9], [1]], [[0], [0.9]]))
        difficulty = 0.7 * ndtri(rng.uniform(*ends)) + sqrt(0.51) * noise
        if self.design == "weighted":
            return Cases(
                cancer.astype(int), *classes, sampling_weight=np.where(cancer | suspicious, 1, 9.0)
            ), difficulty
        return Cases(np.where(cancer, 2, suspicious), np.arange(3) == 2, np.array([0.9, 0.1, 1])), difficulty

    def _both(self, rng, common, own):
        return sqrt(self.common) * common + sqrt(1 - self.common) * rng.normal(size=(2, *own))

    def skills(self, rng):
        """What each reader adds to the separation in each modality. One reader stands for no others."""
        return (self.readers > 1) * self.reader_sd * self._both(rng, rng.normal(size=self.readers), [self.readers])

    def ratings(self, rng, cancer, difficulty, skills=None):
        """By modality, reader and case."""
        shape = self.readers if skills is None else skills.shape[1], len(difficulty)
        ratings = sqrt(self.shared) * self._both(rng, difficulty, (1, len(difficulty)))
        ratings = ratings + sqrt(1 - self.shared) * self._both(rng, rng.normal(size=shape), shape)
        skills = self.skills(rng) if skills is None else skills
        ratings = np.where(cancer, ratings / self.slope + (self.separations[:, None] + skills)[:, :, None], ratings)
        if self.lean and self.readers > 1:
            ratings = ratings + self.lean * self._both(rng, rng.normal(size=shape[0]), shape[:1])[:, :, None]
        return 1 + np.digitize(ratings, FIVE_POINTS) if self.five_points else ratings

    def readings(self, rng, skills=None):
        """Those of each modality, by reader. A reader beyond `readers` is an algorithm, and rates every case."""
        cases, difficulty = self._cases(rng)
        ratings = self.ratings(rng, cases.diseased[cases.stratum], difficulty, skills)
        groups, every = 1 + (self.design == "split plot"), np.arange(len(difficulty))
        own = [every[who % groups :: groups] if who < self.readers else every for who in range(ratings.shape[1])]
        return [[Reading(cases, read, rated[read]) for read, rated in zip(own, each, strict=True)] for each in ratings]
