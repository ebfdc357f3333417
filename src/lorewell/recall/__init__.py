"""Recall: what bears on a prompt, a file or an error, and what an agent should always know."""
