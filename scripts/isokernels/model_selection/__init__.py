"""Data sources, splitters, metrics and the evaluation loop."""
