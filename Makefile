# `make help` lists the targets.

PYTHON ?= python3
.DEFAULT_GOAL := all
MAKEFLAGS += --no-builtin-rules

# The conda environment of environment.yml, if it is active; otherwise a virtual environment.
ifneq ($(shell test -n "$$CONDA_PREFIX" && ls "$$CONDA_PREFIX"/conda-meta/typst-py-* 2>/dev/null),)
BIN := "$$CONDA_PREFIX"/bin
READY := .ready-conda-$(firstword $(shell echo "$$CONDA_PREFIX" | cksum))
INSTALL := $(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
else
BIN := .venv/bin
READY := .venv/.ready
INSTALL := $(PYTHON) -m venv .venv && $(BIN)/python -m pip install --quiet --requirement requirements.txt --editable .
endif

# Any other variable on the command line is a parameter. Values reach the shell only through the
# environment, unexpanded, so that quotes, spaces and dollars in them stay text.
GIVEN := $(filter-out PYTHON,$(foreach V,$(.VARIABLES),$(if $(filter command line,$(origin $V)),$V)))
$(foreach V,$(GIVEN),$(eval unexport $V)$(eval export SCREENEVAL_$V := $$(value $V)))
MAKEOVERRIDES :=
FLAG_STUDY :=
FLAG_OUT := --out
FLAG_TO := --to
ARGUMENTS := $(foreach V,$(GIVEN),$(if $(filter STUDY OUT TO,$V),$(FLAG_$V),-p $V) "$$SCREENEVAL_$V")

ODD_NAME := -name '*[!A-Za-z0-9_.-]*'
NOTEBOOKS := find notebooks -maxdepth 1 -name '[!.]*.ipynb'
REPORTS := $(sort $(basename $(notdir $(shell $(NOTEBOOKS) ! $(ODD_NAME)))))
SOURCES := $(shell find lib data -type f ! -name '*.pyc' ! -name '.*' ! -path '*[!A-Za-z0-9_./-]*')

ifneq ($(filter study out to,$(GIVEN)),)
$(error write STUDY, OUT and TO in capitals)
endif
ifneq ($(GIVEN),)
ifeq ($(filter $(REPORTS),$(MAKECMDGOALS)),)
$(error $(firstword $(GIVEN)) is a parameter, so name the report that it is for, one of: $(REPORTS))
endif
endif

.PHONY: all setup test lint lab bench validate publish clean help $(REPORTS)

all: $(REPORTS) | $(READY) ## set up if needed, then build every notebook's default report
# make cannot track a file with a space in its name, so such a notebook is built every time.
ifneq ($(shell $(NOTEBOOKS) $(ODD_NAME)),)
	@$(NOTEBOOKS) $(ODD_NAME) -print0 | xargs -0 -n 1 $(BIN)/screeneval run
endif

ifeq ($(GIVEN),)
$(REPORTS): %: reports/%/report.html reports/%/report.pdf
else
$(REPORTS): $(READY)
	@$(BIN)/screeneval run $@ $(ARGUMENTS)
endif

reports/%/report.html reports/%/report.pdf: notebooks/%.ipynb $(SOURCES) $(READY)
	@$(BIN)/screeneval run $*

setup: $(READY) ## install everything into .venv, or into the active conda environment

$(READY): pyproject.toml requirements.txt
	@$(if $(findstring conda,$@),$(BIN)/python,$(PYTHON)) -c 'import sys; sys.exit("Python 3.11 or later is needed: try make PYTHON=python3.12" if sys.version_info < (3, 11) else 0)'
	@echo "Installing. This takes a minute or two, once."
	@$(INSTALL)
	@$(BIN)/python -m compileall -q lib
	@touch $@

test: $(READY) ## pytest, doctests and nbval
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

lint: $(READY) ## ruff on everything, mypy on lib/
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python -m mypy

lab: $(READY) ## open the notebooks in JupyterLab
	JUPYTER_PREFER_ENV_PATH=1 $(BIN)/jupyter-lab --allow-root notebooks

bench: $(READY) ## time every report, beside its peers
	$(BIN)/python tests/benchmarks/run.py

validate: $(READY) ## the long simulations of coverage and power
	$(BIN)/python tests/validation/run.py

publish: $(READY) ## refresh the notebooks' parameters and outputs, reports/published/ and docs/parameters.md
	$(BIN)/python -m screeneval.runner.publish

clean: $(READY) ## remove built reports, and nothing that you or case_set wrote
	@$(BIN)/screeneval clean reports

help: ## this list
	@sed -n 's/^\([a-z]*\):.*## /\1:/p' Makefile | awk -F: '{ printf "make %-10s %s\n", $$1, $$2 }'
	@echo 'make REPORT [name=value ...] [STUDY=file.yaml] [OUT=folder] [TO=html,pdf,docx]'
	@echo 'REPORT is one of: $(REPORTS)'
