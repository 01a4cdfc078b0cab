"""Scans and pictures, read by character recognition."""
