"""Scenarios: settings, generators and readers."""
