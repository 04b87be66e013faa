"""The options of the commands that run a model."""

from pathlib import Path
from typing import Annotated

from typer import Option

from steprail.project.prelabel.model_choice import Model, Remote

ModelName = Annotated[
    str | None,
    Option(
        metavar="FILE.gguf",
        help="The model, or with --endpoint its name there. Default: the last one used.",
    ),
]
EndpointUrl = Annotated[str | None, Option(metavar="URL", help="Use an OpenAI-compatible server.")]
Limit = Annotated[int | None, Option(min=0, help="Stop after this many traces.")]
Threads = Annotated[
    int | None,
    Option(
        min=1,
        max=512,
        metavar="N",
        help="Threads for a local model. Default: one a performance core.",
    ),
]


def named_model(model: str | None, endpoint: str | None) -> Model | None:
    if endpoint is not None:
        return Remote(endpoint, model or "")
    return Path(model) if model else None
