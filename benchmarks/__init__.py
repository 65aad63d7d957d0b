"""Side-by-side timings and simulation studies. `python -m benchmarks --help` lists them."""
