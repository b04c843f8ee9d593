"""Runs a recorded command again, and cuts regions out of it for a simulator.

Read `plan` (what native/recorder/cutter is told), `log` and `steps` (what it writes), `check`, `writers`
and `verdict`. `simulation/cut.py` puts them together with a format.
"""
