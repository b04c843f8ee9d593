"""Where interval vectors come from."""
