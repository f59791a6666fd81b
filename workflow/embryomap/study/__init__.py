"""What is known before any job starts: datasets, batches and rerun triggers."""
