"""Records a program with the Valgrind tool in native/recorder."""
