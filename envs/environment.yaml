name: sigproof
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - cxx-compiler
  - pip
  - pip:
      - -r requirements.lock
      - -e ..
