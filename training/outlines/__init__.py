"""Train the two networks that find and outline embryos: `python -m training.outlines`."""
