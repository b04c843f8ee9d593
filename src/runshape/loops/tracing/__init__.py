"""Traced builds: the instrumented code, and what its trace says of each loop.

Read trace.py for the data. A build goes through compiler.py, build.py, instrument.py and probes.py;
its trace comes back through trace_file.py, matching.py, sightings.py and verdicts.py.
"""
