"""The command line: papermill executes a notebook, and nbconvert exports it."""
