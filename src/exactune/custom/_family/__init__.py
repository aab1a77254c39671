"""The four public families around a function of the user's, and their shared base."""
