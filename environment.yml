# For Binder, and for `conda env create` or `micromamba create -f environment.yml` in this folder.
name: jaxcourse
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - ipywidgets>=8.1
  - jupyterlab>=4.6
  - lark>=1.2
  - matplotlib-base>=3.9
  - nbgrader>=0.9.5,<0.10
  - platformdirs>=4
  - psutil>=6
  - rich>=13
  - scikit-learn>=1.5
  - typer>=0.15
  - pip
  # The course itself, and with it the packages of pyproject.toml that are not named above.
  # JAX comes this way with its libraries: conda-forge has no set of them that fits, and pip
  # cannot replace a jaxlib that conda installed.
  - pip:
      - -e .
