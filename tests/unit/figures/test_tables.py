import pandas as pd

from convolens.core.figures import tables


def test_topic_models_are_told_apart_by_role_and_parameters():
    rows = [
        ("main", {}, "image network"),
        ("control", {"control": "without_unit", "unit": "AU04"}, "image network"),
        ("control", {"control": "static"}, "Random Forest"),
        ("segment", {"position": "last", "minutes": 2}, "image network"),
    ]
    models = pd.DataFrame(rows, columns=["role", "parameters", "learner_label"]).assign(model_id=range(4))
    metrics = models[["model_id"]].assign(metric="accuracy", value=[0.9, 0.8, 0.7, 0.6], low=0, high=1)
    assert tables.topic_controls(models, metrics, "accuracy")[["label", "value"]].to_numpy().tolist() == [
        ["main model", 0.9],
        ["without AU04", 0.8],
        ["static descriptors, Random Forest", 0.7],
    ]
    assert tables.topic_segments(models, metrics, "accuracy")[["series", "x", "value"]].to_numpy().tolist() == [
        ["last", 2, 0.6]
    ]
    assert tables.topic_segments(models[:3], metrics, "accuracy").empty
