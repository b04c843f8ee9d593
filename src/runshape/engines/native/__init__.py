"""The engine of our own, a translator for x86-64: starts it, and tells where it cannot run."""
