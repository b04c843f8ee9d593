"""What a loop does, in numbers. Read counts.py, then addresses.py."""
