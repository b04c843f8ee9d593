"""Which loops are worth accelerating."""
