"""What a user can ask for: one validated model per job, shared by the CLI, Python and the UI."""
