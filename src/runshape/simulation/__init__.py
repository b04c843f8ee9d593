"""What simulators are told, and what follows from their results."""
