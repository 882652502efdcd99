"""What goes with what: joint distributions, tests of independence, and third variables."""
