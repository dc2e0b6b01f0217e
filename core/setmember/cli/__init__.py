"""The `setmember` command."""
