"""Prefect deployments and the code that serves them."""
