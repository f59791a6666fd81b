"""The steps of the workflow: they join readers to computing, and build the result tables."""
