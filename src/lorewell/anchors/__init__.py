"""Fingerprints of the code that facts cite, and checking them against the working tree."""
