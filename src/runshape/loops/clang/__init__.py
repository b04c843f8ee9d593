"""Runs the user's clang, with the flags of the user's build.

Read compile_commands.py, flags.py and driver.py for the way to IR; then checks.py and remarks.py.
"""
