from support import IS_X86

# The native engine is for x86-64.
collect_ignore_glob = [] if IS_X86 else ["test_*.py"]
