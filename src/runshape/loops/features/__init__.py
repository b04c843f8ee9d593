"""What a loop does, in numbers. Read counts.py, addresses.py, then estimates.py."""
