"""Number types, enclosures, sampling and simulation."""
