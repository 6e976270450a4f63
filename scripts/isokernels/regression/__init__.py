"""Ridgeless kernel regression, and the Teacher-Student setting of Section 2."""
