"""Fortran, through flang. Its IR is rewritten to look as clang's does, so that one analysis serves both.

Read sources.py, statements.py and do_loops.py for what is taken from the text; then flang.py and
normal_form.py for the way to IR, and directives.py for the way back.
"""
