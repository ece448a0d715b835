"""A model class in a file of the user's own, named as ``mine.py:Fading``."""

import runpy
from pathlib import Path

from cogfit.core.errors import ModelError, suggestion
from cogfit.models.base import Model
from cogfit.models.contract import blamed_on, check_model


def load_user_model(name: str) -> Model:
    """Run the file, and return an instance of its class once that has passed `check_model`."""
    path, _, class_name = name.rpartition(":")
    if not Path(path).is_file():
        raise ModelError(f"There is no file {path} to take the model '{class_name}' from.")
    with blamed_on(name):
        defined = runpy.run_path(path)
        classes = {
            key: value
            for key, value in defined.items()
            if isinstance(value, type) and issubclass(value, Model) and value is not Model
        }
        if class_name not in classes:
            raise ModelError(
                f"{path} has no subclass of Model called '{class_name}'.{suggestion(class_name, classes)}"
            )
        model = classes[class_name]().with_(name=class_name)
    check_model(model)
    return model
