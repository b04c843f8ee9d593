"""`python -m runshape`."""

from runshape.cli.start import start

start()
