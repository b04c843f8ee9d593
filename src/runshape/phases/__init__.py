"""Which slices of a run to simulate: its phases, and a simulation point for each.

The method follows Sherwood, Perelman, Hamerly and Calder, "Automatically Characterizing Large Scale Program
Behavior" (ASPLOS 2002). Read `pipeline.py` first, then its steps in order: `sources/` gives a vector for each
interval, `structures/` says what it counts, `clustering/` groups the vectors, `points/` chooses and weights
the points, and `naming.py` names the phases. `simpoint/` stands apart, and gives SimPoint 3.2's own answer.
"""
