"""Profiles and traces for pprof, KCachegrind and Perfetto."""
