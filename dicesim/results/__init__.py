"""Opening, comparing and reporting a result of any kind."""
