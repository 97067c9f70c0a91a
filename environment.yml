# From this folder: conda env create -f environment.yml && conda activate covarlab && covarlab lab
name: covarlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - --constraint constraints.txt
      - .
