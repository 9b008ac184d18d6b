"""The language, claims, evidence and verdicts. Imports nothing else from claimkit."""
