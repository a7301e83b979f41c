"""Saved work: a folder with a manifest and the parts that it names."""
