"""Other tools' formats. It is not called `export`, which is the public function."""
