"""Facts as tables, and those tables in Parquet: the parse cache, the history and the team export."""
