"""The standalone application, which needs no Python. `python -m desktop.bundle` builds it."""
