"""Answering an agent host's hooks, from a warm process where there is one."""
