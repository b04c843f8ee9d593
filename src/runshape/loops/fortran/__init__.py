"""Fortran, through flang. Its IR is rewritten to look as clang's does, so that one analysis serves both.

Read sources.py, statements.py and do_loops.py for what is taken from the text. Then normal_form.py has the
steps from flang's IR to ours, each in a file of its own. The way back is
parallel/fortran_directives.py.
"""
