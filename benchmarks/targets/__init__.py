"""One module per part. Each defines `rows()`, which measures that part against its rivals."""
