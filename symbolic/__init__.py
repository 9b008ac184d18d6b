"""The proof kernel, and the untrusted search that applies its rules."""
