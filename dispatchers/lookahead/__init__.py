"""The look-ahead dispatcher."""
