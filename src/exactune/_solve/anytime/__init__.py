"""The search for good settings, which runs beside the proof so that a stopped run has an answer."""
