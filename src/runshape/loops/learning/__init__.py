"""The learned model of the speed-up class.

Read source_estimate.py, features.py, ladtree.py, training.py and prediction.py.
"""
