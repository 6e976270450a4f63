"""Synthetic data models, and the sampling of their training and test points."""
