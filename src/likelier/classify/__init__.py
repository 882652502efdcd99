"""Classifiers that add up evidence: naive Bayes and the scorecard."""
