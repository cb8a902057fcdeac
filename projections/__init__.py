"""The views: tables folded from the events alone, and the queries that read them."""
