"""Everything behind `paperlib reproduce` and `paperlib check`. None of it is public."""
