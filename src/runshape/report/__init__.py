"""The HTML report: api.py opens a Context, asks each of sections/ for its part, and page.py joins them."""
