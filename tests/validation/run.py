"""The long, seeded simulations behind docs/validation.md."""

import argparse
from zlib import crc32

import numpy as np
import paired_coverage
import reader_coverage
import reader_sizes
import sizes
from joblib import Parallel, delayed
from tails import misses, summary

# Each part has a function that draws and simulates a scenario, what it is called with, and what tabulates the results.
PARTS = paired_coverage.PARTS | reader_coverage.PARTS | sizes.PARTS | reader_sizes.PARTS


def simulated(part, number, seed):
    simulate, kinds, _ = PARTS[part]
    return simulate(np.random.default_rng([seed, crc32(part.encode()), number]), kinds[number])


def show(table):
    rows = [list(table.columns), ["---"] * table.shape[1], *table.astype(str).to_numpy().tolist()]
    print("\n".join(f"| {' | '.join(row)} |" for row in rows), end="\n\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"some of {', '.join(PARTS)}")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--misses", action="store_true", help="also list each scenario that misses the goal")
    given = parser.parse_args()
    for part in given.parts:
        _, kinds, tabulate = PARTS[part]
        results = Parallel(n_jobs=-1)(delayed(simulated)(part, number, given.seed) for number in range(len(kinds)))
        show(tabulate(results))
        if given.misses and tabulate is summary:
            show(misses(results))


if __name__ == "__main__":
    main()
