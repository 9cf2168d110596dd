"""What a run leaves behind: tables, metrics, audit and storage."""
