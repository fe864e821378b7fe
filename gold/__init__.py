"""Gold sets and the sample corpus."""
