"""Puts the analyses together: from a source file to a row for each loop."""
