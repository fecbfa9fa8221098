"""Drawing only: each function takes a table of finished numbers and an axes."""
