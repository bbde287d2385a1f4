"""Second step: a `Job` becomes an executed notebook."""
