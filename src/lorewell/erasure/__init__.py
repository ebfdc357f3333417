"""Removing text from a base for good: from its files, its history, its caches and its peers."""
