"""From dependences to a verdict, and from a verdict to a pragma.

Read verdict.py, which calls control.py, scalars.py, clauses.py, pragma.py and assumptions.py in turn.
"""
