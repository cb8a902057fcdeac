"""What is read: the SQL views over those tables, and the queries."""
