"""The parts of Save and export, and of Adapt."""
