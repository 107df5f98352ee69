"""Honest timing on real devices."""
