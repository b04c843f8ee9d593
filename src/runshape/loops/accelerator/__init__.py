"""The accelerator model: a dynamic dependence graph, its schedule, and the gain that follows.

Read graph.py, scheduler.py, nests.py, exploration.py and gains.py.
"""
