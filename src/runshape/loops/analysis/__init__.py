"""Puts the analyses together: from a source file to a row for each loop.

Read one_file.py, one_module.py and optimizer_results.py; then merging.py and ranking.py.
"""
