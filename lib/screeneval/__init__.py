"""Reproducible reports for evaluating screening tests."""
