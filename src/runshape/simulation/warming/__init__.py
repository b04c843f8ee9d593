"""How long a cold cache takes to warm up, and whether results look cold, by the recorded reuse distances."""
