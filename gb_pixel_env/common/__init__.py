"""Plumbing that every layer uses: files, Ctrl-C, typed models and selectors."""
