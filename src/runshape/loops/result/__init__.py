"""What is known of each loop, as data and in words."""
