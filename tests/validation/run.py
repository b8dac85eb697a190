"""The long, seeded simulations behind docs/validation.md. Name parts to run only those: paired, readers, rows."""

import sys

import paired_coverage
import reader_coverage
import row_coverage

PARTS = {"paired": paired_coverage, "readers": reader_coverage, "rows": row_coverage}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        for table in PARTS[name].tables():
            rows = [list(table.columns), ["---"] * table.shape[1], *table.astype(str).to_numpy().tolist()]
            print("\n".join(f"| {' | '.join(row)} |" for row in rows), end="\n\n")
