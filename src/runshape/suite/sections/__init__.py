"""A folder for each section of a suite's index page, made like those of the report."""
