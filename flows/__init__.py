"""Prefect flows. They compose tasks and hold no logic of their own."""
