"""The learned model of the speed-up class. Read features.py, ladtree.py, training.py and prediction.py."""
