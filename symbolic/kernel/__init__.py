"""The rules of proof. Everything here must be right; nothing outside can make a proof."""
