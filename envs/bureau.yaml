# For clusters: conda env create -f envs/bureau.yaml
# llama.cpp is compiled for the processor that runs this, so create it on a compute node.
name: bureau
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - cxx-compiler
  - cmake
  - ninja
  - tesseract
  - pip:
      - -r requirements.txt
