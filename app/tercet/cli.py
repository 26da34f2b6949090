"""The `tercet` command. Each subcommand imports only what it needs."""

import argparse
import os
import sys
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar, get_origin

from pydantic import BaseModel, ValidationError

from tercet.errors import TercetError, invalid
from tercet.settings import Settings
from tercet.tasks.birds.options import BirdOptions

TASKS = ("digits", "numbers", "sentiment", "birds")
_MODEL_SETTINGS = ("device", "models")
_EXTRAS = {"train": "train", "evaluate": "train", "import": "import"}

M = TypeVar("M", bound=BaseModel)


def _add_flags(parser: argparse._ActionsContainer, model: type[BaseModel], names: Iterable[str] = ()) -> None:
    for name in names or model.model_fields:
        field = model.model_fields[name]
        many = get_origin(field.annotation) is list
        action = "store_true" if field.annotation is bool else "append" if many else "store"
        default = f" Default: {field.default}." if field.default else ""
        flag = "--" + name.replace("_", "-")
        parser.add_argument(
            flag, action=action, default=argparse.SUPPRESS, help=f"{field.description}{default}"
        )


def _from_flags(model: type[M], flags: argparse.Namespace) -> M:
    try:
        return model(**{name: value for name, value in vars(flags).items() if name in model.model_fields})
    except ValidationError as error:
        raise invalid(error.errors()) from None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("tercet", description="Handwritten digits, sentiment and bird sounds.")
    parser.add_argument("--version", action="version", version=version("tercet"))
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, about: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=about, description=about)
        sub.add_argument("task", choices=TASKS)
        _add_flags(sub, Settings, _MODEL_SETTINGS)
        return sub

    serve = commands.add_parser(
        "serve", help="Run the HTTP service.", epilog="--a-flag is also TERCET_A_FLAG."
    )
    _add_flags(serve, Settings)

    predict = command("predict", "Answer for files and folders, with no server.")
    predict.add_argument("paths", nargs="+", type=Path, metavar="FILE_OR_FOLDER")
    predict.add_argument("--out", help="One file for all answers, or a folder for one table a file.")
    predict.add_argument("--overwrite", action="store_true", help="Replace tables that exist.")
    _add_flags(predict.add_argument_group("birds"), BirdOptions)

    train = command("train", "Train a model and write its folder.")
    train.add_argument("--data", type=Path, help="The public sets' folder, or your own data.")
    train.add_argument("--out", type=Path, required=True, metavar="MODEL_DIR")
    train.add_argument("--arch", help="digits: lenet, lenet5, mlp. sentiment: lstm, gru, rnn, transformer.")
    train.add_argument("--base", help="birds: a model to put a new head on. transformer: a hub checkpoint.")
    train.add_argument("--epochs", type=int, help="With 0, a transformer is exported as it is.")
    train.add_argument("--seed", type=int, default=0)

    evaluate = command("evaluate", "Measure a model on test data, through the serving code.")
    evaluate.add_argument("--data", type=Path, required=True)
    evaluate.add_argument("--out", type=Path, default=Path("evaluation"), help="A folder for the plots.")
    evaluate.add_argument("--limit", type=int, help="Use an even sample of at most this many items a set.")
    evaluate.add_argument("--save", action="store_true", help="Write the figures into the model's folder.")
    for sub in (predict, evaluate):
        sub.add_argument("--model", help="A model's name or folder. By default, the task's own.")

    importer = commands.add_parser("import", help="Turn your copy of BirdNET 2.4 into a model folder.")
    importer.add_argument("source", choices=["birdnet"])
    importer.add_argument("data", type=Path, metavar="SOURCE_DIR")
    importer.add_argument("--out", type=Path, required=True, metavar="MODEL_DIR")
    importer.add_argument("--language", default="en", help="Of the common names, where there are several.")
    return parser


def _run(flags: Any) -> int:
    settings = _from_flags(Settings, flags)
    if getattr(flags, "data", None) and not flags.data.exists():
        raise TercetError("bad_data", f"{flags.data} does not exist.")
    if flags.command in ("serve", "predict"):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's pool is sized for the host
    if flags.command == "serve":
        from tercet.server import serve

        serve(settings)
    elif flags.command == "predict":
        from tercet.predict.command import predict

        options = _from_flags(BirdOptions, flags)
        return predict(
            flags.task, flags.model, flags.paths, flags.out, options, settings, overwrite=flags.overwrite
        )
    elif flags.command == "train":
        from tercet_training.run import Run, train

        asked = {
            name: getattr(flags, name) for name in ("task", "out", "data", "arch", "epochs", "seed", "base")
        }
        train(Run(**asked, settings=settings))
    elif flags.command == "evaluate":
        from tercet_training.evaluation.command import evaluate

        evaluate(
            flags.task, flags.model, flags.data, settings, plots=flags.out, limit=flags.limit, save=flags.save
        )
    else:
        from tercet_training.birdnet.importer import import_birdnet

        import_birdnet(flags.data, flags.out, flags.language)
    return 0


def main(arguments: Sequence[str] | None = None) -> int:
    flags = _parser().parse_args(arguments)
    try:
        return _run(flags)
    except (TercetError, OSError) as error:
        print(f"tercet: {error}", file=sys.stderr)
    except ModuleNotFoundError as error:
        if flags.command not in _EXTRAS:
            raise
        extra = _EXTRAS[flags.command]
        print(
            f"tercet: {error.name} is missing. In a checkout, run: pip install '.[{extra}]'", file=sys.stderr
        )
    except KeyboardInterrupt:
        return 130
    return 1
