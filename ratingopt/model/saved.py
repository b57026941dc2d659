"""The saved form of a model: versioned JSON, in a file of its own or on a hidden sheet of a report."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np

from ratingopt.errors import InputError
from ratingopt.model.classifier import Shape
from ratingopt.model.rating_model import RatingModel
from ratingopt.model.scaling import Scaling
from ratingopt.tables.files import WORKBOOKS, read_sheets

FORMAT = "ratingopt model"
VERSION = 1
SHEET = "Saved model"  # the JSON text runs down its column A, one line to a cell


def to_json(model: RatingModel) -> str:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "good_means": model.good_means,
        "classifier": model.shape.classifier,
        "inside": model.shape.inside,
        "q": model.q,
        "variables": [
            {"name": name, "scaling": asdict(scaling)}
            for name, scaling in zip(model.variables, model.scalings, strict=True)
        ],
        "b": model.b.tolist(),
        "B": model.B.tolist(),
    }
    return json.dumps(document, indent=1, allow_nan=False)


def load_model(path: str | Path) -> RatingModel:
    """From a report or a model file."""
    path = Path(path)
    try:
        if path.suffix.lower() in WORKBOOKS:
            document = json.loads("".join(str(row[0]) for row in read_sheets(path, SHEET, None)[0].rows))
        else:
            document = json.loads(path.read_bytes())
        if document["format"] != FORMAT:
            raise KeyError("format")
        if document["version"] != VERSION:
            raise InputError(
                f"{path.name} has model format {document['version']}. Upgrade ratingopt to open it."
            )
        count = len(document["variables"])
        return RatingModel(
            variables=tuple(variable["name"] for variable in document["variables"]),
            scalings=tuple(Scaling(**variable["scaling"]) for variable in document["variables"]),
            b=np.array(document["b"], float).reshape(count),
            B=np.array(document["B"], float).reshape(count, count),
            shape=Shape.of(document["classifier"], document["inside"]),
            q=document["q"],
            good_means=document["good_means"],
        )
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} cannot be opened as a ratingopt model.") from error
