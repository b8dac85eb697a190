"""Two binary tests on the same people, of whom only the positives are verified."""
