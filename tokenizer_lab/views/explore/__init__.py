"""What the desk, Inspect, Vocabulary and Compare show."""
