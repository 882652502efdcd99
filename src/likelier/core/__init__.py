"""What every other package stands on: errors, results, limits, files and threads."""
