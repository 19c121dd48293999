"""Traffic, gates and a budget -> a verdict; and the search for mixes that pass."""
