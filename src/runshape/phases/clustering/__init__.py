"""Groups vectors into phases."""
