"""Samples a program through the kernel's perf events."""
