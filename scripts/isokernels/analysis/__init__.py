"""From measurements to curves, exponents, verdicts and forecasts."""
