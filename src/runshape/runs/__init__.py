"""What a run leaves behind: recordings and samples, and their files."""
