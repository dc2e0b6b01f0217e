"""From a problem to verified estimates."""
