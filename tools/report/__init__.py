"""The parts of writing a report that need no model."""
