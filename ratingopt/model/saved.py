"""The saved form of a model: versioned JSON, in a file of its own or on a hidden sheet of a report."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.dataset.constraints import Constraints
from ratingopt.dataset.derivation import Derivation
from ratingopt.dataset.schema import Schema
from ratingopt.errors import InputError
from ratingopt.model.baseline import Baseline
from ratingopt.model.classifier import Shape
from ratingopt.model.drift import Histogram
from ratingopt.model.effects import Effects
from ratingopt.model.grades import Scale
from ratingopt.model.lineage import Parent
from ratingopt.model.polyline import Polyline
from ratingopt.model.rating_model import RatingModel
from ratingopt.model.scaling import PowerScaling, Scaling, TableScaling
from ratingopt.model.score import Score
from ratingopt.model.units import Magnitudes
from ratingopt.settings.master_scale import MasterGrade
from ratingopt.tables.files.formats import WORKBOOKS, read_sheets

FORMAT = "ratingopt model"
VERSION = 2
SHEET = "Saved model"  # the JSON text runs down its column A, one line to a cell


def to_json(model: RatingModel) -> str:
    """Return `model` as JSON text in the current format."""
    document = {
        "format": FORMAT,
        "version": VERSION,
        "parent": model.parent and model.parent._asdict(),
        "layout": asdict(model.schema),
        "classifier": model.shape.classifier,
        "inside": model.shape.inside,
        "q": model.q,
        "pairs": model.pairs,
        "knowledge": asdict(model.constraints),
        "variables": [
            {
                "name": name,
                "reading": asdict(model.score.specs[index]),
                "scaling": asdict(model.score.scalings[index]),
                "effects": asdict(model.score.effects[index]),
                "histogram": asdict(model.histograms[index]),
            }
            for index, name in enumerate(model.variables)
        ],
        "derivation": model.score.derivation.saved(),
        "importances": model.importances,
        "magnitudes": [each and asdict(each) for each in model.magnitudes],
        "source_magnitudes": {name: asdict(each) for name, each in model.source_magnitudes.items()},
        "b": model.b.tolist(),
        "B": model.B.tolist(),
        "scale": asdict(model.scale),
        "score_histogram": asdict(model.score_histogram),
        "baseline": model.baseline and model.baseline.saved(),
    }
    return json.dumps(document, indent=1, allow_nan=False)


def load_model(path: str | Path) -> RatingModel:
    """Open a saved model, and return it as a RatingModel.

    A file that holds no model, or one in a newer format than this release reads, raises InputError.

    Parameters
    ----------
    path : A report (a workbook) or a model file (JSON).
    """
    path = Path(path)
    try:
        if path.suffix.lower() in WORKBOOKS:
            document = json.loads("".join(str(row[0]) for row in read_sheets(path, SHEET, None)[0].rows))
        else:
            document = json.loads(path.read_bytes())
        if document["format"] != FORMAT:
            raise KeyError("format")
        if document["version"] not in range(1, VERSION + 1):
            raise InputError(
                f"{path.name} has model format {document['version']}. Upgrade ratingopt to open it."
            )
        return _model(document)
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} cannot be opened as a ratingopt model.") from error


def _model(document: dict[str, Any]) -> RatingModel:
    """Each format only adds keys, and without them a model scores as it did when it was saved."""
    variables = document["variables"]
    score = Score(
        variables=tuple(variable["name"] for variable in variables),
        specs=tuple(ColumnSpec(**_fields(variable["reading"])) for variable in variables),
        scalings=tuple(_scaling(variable["scaling"]) for variable in variables),
        effects=tuple(Effects(**_fields(variable["effects"])) for variable in variables),
        b=np.array(document["b"], float).reshape(len(variables)),
        B=np.array(document["B"], float).reshape(len(variables), len(variables)),
        derivation=Derivation.restored(document.get("derivation", {})),
    )
    model = RatingModel(
        score=score,
        pairs=document["pairs"],
        constraints=Constraints(**_fields(document["knowledge"])),
        shape=Shape.of(document["classifier"], document["inside"]),
        q=document["q"],
        schema=Schema(**_fields(document["layout"])),
        scale=_scale(_fields(document["scale"])),
        score_histogram=Histogram(**_fields(document["score_histogram"])),
        histograms=tuple(Histogram(**_fields(variable["histogram"])) for variable in variables),
        baseline=Baseline.restored(document["baseline"]) if document.get("baseline") else None,
        parent=Parent(**document["parent"]) if document.get("parent") else None,
        importances=tuple(map(float, document.get("importances", ()))),
        magnitudes=tuple(each and Magnitudes(**_fields(each)) for each in document.get("magnitudes", ())),
        source_magnitudes={
            name: Magnitudes(**_fields(each)) for name, each in document.get("source_magnitudes", {}).items()
        },
    )
    if not model.inputs or not np.isfinite(model.score.base):
        raise ValueError("The model gives no score.")
    if model.schema.is_ratings and not set(model.scale.names) <= set(model.schema.grades):
        raise ValueError("A grade is not on the scale.")
    return model


def _scale(fields: dict[str, Any]) -> Scale:
    master = tuple(MasterGrade(*each) for each in fields.pop("master", ()))
    return Scale(**fields, master=master)


def _scaling(saved: dict[str, Any]) -> Scaling:
    return (TableScaling if "table" in saved else PowerScaling)(**_fields(saved))


def _fields(saved: dict[str, Any]) -> dict[str, Any]:
    """JSON's lists as tuples. An object within an object is a Polyline."""

    def restored(value: object) -> object:
        if isinstance(value, dict):
            return Polyline(**_fields(value))
        return tuple(map(restored, value)) if isinstance(value, list) else value

    return {name: restored(value) for name, value in saved.items()}
