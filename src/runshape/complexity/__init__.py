"""Wavelet complexity."""
