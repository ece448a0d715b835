"""The public model class, the model families and their names."""
