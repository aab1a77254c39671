"""Good settings at any time, found beside the proof."""
