# conda env create -f environment.yml && conda activate paperlib
# The packages come through pip, so that this and .venv share one set of pins.
name: paperlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - -r requirements.txt
      - -e .
