"""A folder for each section of the report, with its code, template, style and script."""
