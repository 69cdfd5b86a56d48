"""Taking play from a person at the keyboard."""
