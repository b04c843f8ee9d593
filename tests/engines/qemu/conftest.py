from runshape import RunshapeError
from runshape.engines.qemu.emulator import GUESTS, find_qemu

# Debian 13 has no QEMU that loads plugins. test_without_plugins.py holds what is said there.
try:
    list(map(find_qemu, GUESTS))
except RunshapeError:
    collect_ignore = ["test_guests.py"]
