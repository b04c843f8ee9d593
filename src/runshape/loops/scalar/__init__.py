"""What a loop does with values in registers: their evolution, the guards on them, and reductions.

Read symbolic.py, evolution.py and guards.py; then reductions.py, min_max.py and folds.py.
"""
