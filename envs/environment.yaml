# An environment with sigproof in it: conda env create --file envs/environment.yaml
name: sigproof
channels: [conda-forge]
dependencies:
  - python=3.12
  - cxx-compiler # inmoose has no wheels
  - pip
  - pip:
      - -r requirements.lock
      - -e ..
