"""`runshape cc`."""

from runshape.cli.compiler import CompilerVerb

command = CompilerVerb("cc", "CC")
