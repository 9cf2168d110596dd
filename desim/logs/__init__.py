"""Users' files as clean tables: reading them, guessing their columns, their times and places."""
