"""The search for the lags, delays and offset that forecast a recording best."""
