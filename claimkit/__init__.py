"""pytest for mathematical claims."""
