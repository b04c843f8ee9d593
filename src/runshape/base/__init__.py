"""What every other folder uses: errors, progress, arrays, graphs, and loading the C code."""
