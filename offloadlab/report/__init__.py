"""Findings, grades and traces are data. This package alone turns them into something to read."""
