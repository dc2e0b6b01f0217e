"""Linear and quadratic programs, centres and random walks on plain polytopes."""
