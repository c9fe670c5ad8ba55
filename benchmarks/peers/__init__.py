"""The parts of `benchmarks/speed.py`.

`convert`, `engines` and `sizes` run in the peers' environment, and so import nothing from QSS.
"""
