"""Carries calls through a provider's batch API."""
