"""Simulated experiments whose capacities are known, to judge `estimate` by.

python -m bench.measured         # coverage, widths and errors
python -m bench.measured.speed   # times, and the peer if it is installed
"""
