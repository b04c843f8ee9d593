"""LLVM IR: the passes that prepare it, and a reader of the one dialect that llvmlite prints.

Read views.py and passes.py; then module.py, instructions.py and nests.py; then library.py and calls.py.
"""
