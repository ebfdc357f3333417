"""Comparing two claims: exact checks of their values, and a judge of their meaning."""
