"""The parts of Trade-offs and Verdict, and the Present button."""
