"""Files in general: compression, text, tables, TOML, JSON, and writes that are whole or not at all."""
