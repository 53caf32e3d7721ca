"""The parts of benchmark.py and growth.py. They need Linux and Python's standard library."""
