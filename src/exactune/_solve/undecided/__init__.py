"""The proofs for stepwise scores that are refined without maps."""
