"""The steps that flows compose. Each works on a batch."""
