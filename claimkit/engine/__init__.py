"""Loads claims, runs the methods on them in workers, and caches the evidence."""
