"""Agreement between predicted and reference pressures, for one person and for many."""
