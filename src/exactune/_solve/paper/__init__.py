"""The paper's methods that are not one family's."""
