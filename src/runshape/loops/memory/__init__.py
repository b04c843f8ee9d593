"""What a loop reads and writes, and which of those accesses conflict.

Read dependences.py, which calls accesses.py, aliasing.py, dependence_test.py and privatization.py in turn.
"""
