"""The experiments of both papers. Each module has `measure`, for a table, and `draw`."""
