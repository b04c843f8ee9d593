"""`runshape simpoint`, which gives SimPoint 3.2's answer, and SimPoint's files."""
