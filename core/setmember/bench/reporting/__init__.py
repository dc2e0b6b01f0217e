"""From results to rankings, tables, figures and the page that holds them."""
