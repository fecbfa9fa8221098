"""The book and the course, made from notebooks' stored outputs. No notebook is run."""
