"""Times one call of a backend, and holds its answer to a proof of the benchmark's own."""
