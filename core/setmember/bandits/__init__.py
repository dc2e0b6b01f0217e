"""Policies that find the stable mode of a switched system while it runs."""
