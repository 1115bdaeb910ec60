"""Tables of throws and games: their columns, and CSV and Parquet files."""
