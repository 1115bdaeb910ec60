# dicesim with PyBullet, where that has no wheel. In this folder: conda env create -f environment.yml
name: dicesim
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pybullet>=3.25
  - pip
  - pip:
      - .
