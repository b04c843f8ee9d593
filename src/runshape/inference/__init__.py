"""Turns sampled weights on control-flow graphs into consistent counts.

Follows He, Mestre, Pupyrev, Wang and Yu, "Profile Inference Revisited" (POPL 2022), as LLVM 19 implements it.
The method `likelihood`, for timer samples, is our own.

Read `api`, then its steps: `evidence/` (or `graphs_json`) gives weights, `methods/` makes counts of them at
the `costs`, and `writers/` (or `saved`) writes those. `truth` scores the methods against exact counts.
"""
