"""The parts of the desk, and of Inspect, Vocabulary and Compare."""
