"""Measures the project's targets: python -m benchmarks [PART ...]. Run it on an idle machine."""

import argparse
import importlib
from pathlib import Path

from benchmarks import sets
from tokenizer_lab import LabError

PARTS = ("speed", "algorithms", "scoring", "growth", "memory", "superwords", "reading")
PARTS += ("public", "more_text", "optimiser", "report", "wide", "dashboard")
PARTS += ("keys", "first_run", "probe", "adapting", "token_limits")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}. Default: all.")
parser.add_argument("--ntrex", type=Path, help="NTREX files named like eng.txt. Default: download.")
parser.add_argument("--large", type=Path, help="The large set's .txt files. Default: NTREX.")
usual = ["Llama 3 (SmolLM3)", "Mistral Tekken", "Qwen 3"]
parser.add_argument("--public", nargs="+", default=usual, help="Tokenizers of about 128,000 slots.")
arguments = parser.parse_args()
if unknown := set(arguments.parts).difference(PARTS):
    parser.error(f"no part is named {min(unknown)}")

with sets.from_arguments(arguments) as text:
    for part in arguments.parts or PARTS:
        print(part, flush=True)
        try:
            importlib.import_module(f"benchmarks.{part}").main(text)
        except LabError as error:
            parser.exit(2, f"{error}\n")
