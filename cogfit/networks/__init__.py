"""The recurrent cell, the ladder format and the ladder cache."""
