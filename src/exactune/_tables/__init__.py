"""Tables as people and spreadsheets save them, for every family's readers."""
