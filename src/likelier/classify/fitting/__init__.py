"""How a scorecard is fitted: a start from naive Bayes, corrections, and tables for pairs."""
