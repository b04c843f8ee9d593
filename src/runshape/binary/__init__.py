"""Programs as they lie on disk. Read `elf`, `symbols`, `program`, `machine_code`, then `control_flow`."""
