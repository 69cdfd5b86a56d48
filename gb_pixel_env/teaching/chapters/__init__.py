"""A long demonstration, taught as chapters that each have their own weights."""
