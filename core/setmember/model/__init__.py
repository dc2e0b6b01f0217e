"""What the user states: data, noise sets and priors."""
