"""What an interval's vector counts, and which choice finds the best phases.

After Lau, Schoenmackers and Calder, "Structures for Phase Classification" (ISPASS 2004). The definitions are
our own, and `reuse` is not in the paper. Read `structure.py`, then the table in `parts.py`, then the
structures themselves in `control_flow.py`, `instructions.py` and `memory.py`. `embedding.py` makes the rows
that are clustered, and `comparison.py` and `api.py` score the structures against one another.
"""
