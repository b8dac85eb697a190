# conda env create -f environment.yml && conda activate screeneval && make
name: screeneval
channels: [conda-forge, nodefaults]
dependencies:
  - python>=3.11
  - beautifulsoup4>=4.13
  - editables
  - hatchling
  - hypothesis
  - ipykernel>=7
  - joblib>=1.4
  - jupyterlab>=4.4
  - matplotlib>=3.10
  - mypy
  - nbconvert>=7.16
  - nbval
  - numpy>=2.2,<2.5  # as in the lock: see pyproject.toml
  - openpyxl
  - pandas-stubs
  - pandas>=3
  - pandoc>=3.9
  - papermill>=2.7
  - pip
  - playwright
  - pypdf
  - pyreadstat>=1.3
  - pytest
  - python-calamine>=0.5
  - pyyaml>=6
  - ruff
  - scipy>=1.16
  - types-pyyaml
  - typst-py>=0.15
  - xlsxwriter>=3.2
