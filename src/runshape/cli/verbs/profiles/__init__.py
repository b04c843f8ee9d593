"""How often each block ran."""
