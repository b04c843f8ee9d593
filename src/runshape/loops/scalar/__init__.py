"""What a loop does with values in registers: their evolution, the guards on them, and reductions."""
