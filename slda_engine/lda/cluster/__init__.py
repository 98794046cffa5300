"""Collapsed training on a Dask cluster. Importing this needs the `dask` extra."""
