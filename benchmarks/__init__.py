"""Speed beside peers, and accuracy on real data. docs/performance.md explains how to run them."""

import os

# Ours and the peers get the same single thread. This must be set before numpy is imported.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
