"""How nbval compares these notebooks with their stored outputs."""

import pytest


def pytest_collectstart(collector):
    # A figure's drawing varies with the version of matplotlib. Its words and numbers are compared as text/plain.
    # What goes to stderr is progress, which depends on the machine's speed.
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("image/png", "stderr")


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.xdist_group(item.path.stem))  # a notebook's cells share a kernel, and so a worker
