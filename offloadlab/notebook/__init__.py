"""The IPython extension: cells on the virtual GPU, grading in a cell, and reports beneath them."""
