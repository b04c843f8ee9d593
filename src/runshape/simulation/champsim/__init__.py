"""What ChampSim is given, and what it prints."""
