"""The report: its steps, its plain words and its page."""
