"""Rules and scorecards: prediction, explanation and scores."""
