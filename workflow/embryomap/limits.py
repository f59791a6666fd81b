"""The sizes past which input is refused, before any memory is spent on it.

The docs state each of these limits, and a test keeps the two in step.
"""

MOST_PIXELS = 150_000_000  # In one plane of an image.
MOST_PLANE_BYTES = 2_000_000_000  # In all channels of one plane, once decoded.
MOST_STACK_BYTES = 200_000_000_000  # This bounds the time, since planes are read one by one.
MOST_LOCATIONS = 50_000  # The triangles of a saved mesh, or the columns of a matrix.
MOST_TRIANGLES_ASKED = 25_000  # In the setting `mesh.triangles`.
MOST_NETWORK_GENES = 20_000  # In one dataset. A network holds matrices of genes by genes.
MOST_TABLE_ROWS = 1_048_576  # This is Excel's limit, and Excel may save all of its empty rows.
MOST_TABLE_CELLS = 50_000_000
MOST_TABLE_BYTES = 2_000_000_000  # Once the file is unpacked.
MOST_LINE_CHARACTERS = 10_000_000  # A file with a longer line is hardly a table.
