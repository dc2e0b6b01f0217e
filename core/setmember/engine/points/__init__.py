"""The searches for one member: least squares and other losses, with their retries and checks."""
