"""`runshape c++`."""

from runshape.cli.compiler import CompilerVerb

command = CompilerVerb("c++", "CXX")
