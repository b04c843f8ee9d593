"""From weights on graphs to consistent counts."""
