"""Loops compiled by numba. Import them inside the caller, so small problems never load numba."""
