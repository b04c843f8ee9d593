"""What gem5 is given, and what it prints."""
