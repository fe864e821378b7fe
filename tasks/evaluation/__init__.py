"""Scoring expansions against gold sets."""
