"""Experiments, their cases, the observables measured on them, and the laws that apply."""
