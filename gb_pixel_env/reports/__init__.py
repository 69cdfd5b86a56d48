"""Drawing results for people: film, timeline, montages, HTML and TensorBoard curves."""
