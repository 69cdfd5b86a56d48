"""Trying a profile against a ROM before anything is taught."""
