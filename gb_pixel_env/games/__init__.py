"""Games' profiles as typed models, and one data folder for each built-in game."""
