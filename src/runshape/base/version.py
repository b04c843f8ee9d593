"""The one place that states Runshape's version."""

__version__ = "0.1.0"
