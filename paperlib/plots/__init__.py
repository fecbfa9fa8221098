"""Drawing only: each function takes a table of finished numbers and an axes."""

MIME = "application/vnd.plotly.v1+json"  # how a notebook stores a chart that can move
