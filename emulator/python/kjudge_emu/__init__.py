"""Runs Python kernels where there is no card."""
