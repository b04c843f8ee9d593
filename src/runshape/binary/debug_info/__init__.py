"""DWARF, through elfutils. Read `libdw`, `located`, `split_units`, then `origins` and `mangling`."""
