"""The untrusted search for exact points at which some formulas hold. Whatever it finds is only proposed."""
