"""What a loop reads and writes, and which of those accesses conflict.

Read dependences.py, which calls accesses.py, aliasing.py and dependence_test.py in turn. Then remedies.py
finds the clauses that remove a conflict, and certainty.py those that might.
"""
