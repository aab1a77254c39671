"""Slow, plain versions of the algorithms, against which the tests check the fast ones."""
