"""`python -m screeneval` is the command."""

from screeneval.runner.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
