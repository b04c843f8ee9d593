"""What a loop does, in numbers."""
