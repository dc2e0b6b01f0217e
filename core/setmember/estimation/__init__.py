"""The fit of one mode: its Θ, its noise bound, and the checks of its model."""
