"""From dependences to a verdict, and from a verdict to a pragma.

Read verdict.py, which calls control.py, scalars.py, clauses.py, copies.py, pragma.py, assumptions.py and
options.py in turn.
"""
