"""From a file's bytes to typed values, with errors that name the place and the cause."""

import difflib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from rules.core.stored import InputError

T = TypeVar("T")
MEGABYTE = 1_000_000
LARGEST_FILE = 50 * MEGABYTE
MOST_MODELS = 2000
_TOKEN = re.compile(r'(?P<text>"(?:[^"\\]++|\\.)*+")(?P<colon>\s*:)?|(?P<constant>NaN|-?Infinity)|[{}]')
_WORDS = {
    "`null`": "null",
    "`float`": "a number",
    "`int`": "a whole number",
    "`str`": "text",
    "`bool`": "true or false",
    "`array`": "a list",
    "`object`": "an object",
    "Object missing required field": "missing the key",
    "Invalid enum value": "unknown value",
}


@contextmanager
def naming(place: Path | str) -> Iterator[None]:
    """Puts the file, or the place in one, before the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def read_bytes(path: Path, limit: int = LARGEST_FILE) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}") from error
    if len(data) > limit:
        raise InputError(f"is larger than the limit of {limit // MEGABYTE} MB")
    return data


def decode_text(data: bytes) -> str:
    """Text as editors save it: UTF-8, UTF-16 or UTF-32 with or without a mark, or Windows-1252."""
    # Warboard saves UTF-8, which must read back as it was however odd a player's names look.
    if b"\0" not in data:
        with suppress(UnicodeDecodeError):
            return data.decode().lstrip("\ufeff")
    import charset_normalizer

    encodings = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be", "cp1252"]
    readings = charset_normalizer.from_bytes(
        data, threshold=1, cp_isolation=encodings, preemptive_behaviour=False, language_threshold=1
    )
    if not readings:
        raise InputError("is not a text file")
    return str(readings.best()).lstrip("\ufeff")


class _Irregular(Exception):
    """Python's parser would accept it, and gives its hooks no place in the text."""


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    made = dict(pairs)
    if len(made) < len(pairs):
        raise _Irregular
    return made


def _no_constant(_: str) -> None:
    raise _Irregular


def _first_irregularity(text: str) -> str:
    """The place and the cause of the first key that is given twice, or the first NaN or Infinity."""
    objects: list[set[str]] = []
    for token in _TOKEN.finditer(text):
        if token[0] == "{":
            objects.append(set())
        elif token[0] == "}":
            objects.pop()
        elif token["constant"]:
            cause = f"{token[0]} is not a number that a file may hold"
            break
        elif token["colon"]:
            if (key := json.loads(token["text"])) in objects[-1]:
                cause = f'the key "{key[:60]}" is given twice in one object'
                break
            objects[-1].add(key)
    return f"{_place(json.JSONDecodeError(cause, text, token.start()))}: {cause}"


def _place(error: json.JSONDecodeError) -> str:
    return f"line {error.lineno}, column {error.colno}"


def _cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 3]
    if before.endswith(",") and rest.startswith(("}", "]")):
        return f"take out the comma before the {rest[0]}"
    if rest.startswith(("//", "/*", "#")):
        return "it cannot hold comments"
    if rest == "```":
        return "take out the lines of backticks"
    if rest.startswith(("“", "”", "‘", "'")):
        return 'text goes between straight double quotes, "like this"'
    return error.msg


def parse_json(data: bytes) -> dict[str, Any]:
    text = decode_text(data)
    if not text.strip():
        raise InputError("is empty")
    try:
        value = json.loads(text, object_pairs_hook=_no_repeats, parse_constant=_no_constant)
        msgspec.json.encode(value)  # Half a surrogate pair would load, and then never save.
    except json.JSONDecodeError as error:
        raise InputError(f"{_place(error)}: not valid JSON ({_cause(error)})") from error
    except RecursionError as error:
        raise InputError("is nested too deeply") from error
    except _Irregular as error:
        raise InputError(_first_irregularity(text)) from error
    except ValueError as error:
        raise InputError(f"holds a value that cannot be read ({error})") from error
    if not isinstance(value, dict):
        raise InputError('is not a Warboard file: it should be one JSON object, with a "format" key')
    return value


def check_format(data: dict[str, Any], newest: int) -> None:
    """Takes the format number out of `data`, and refuses one that this release cannot read."""
    number = data.pop("format", None)
    if number is None:
        raise InputError(f'is not a Warboard file: it has no "format" key (write "format": {newest})')
    if type(number) not in (int, float) or number < 1 or number % 1:
        raise InputError(f'format: expected a whole number such as {newest}, got "{str(number)[:20]}"')
    if number > newest:
        raise InputError(f"is in format {number}, but this Warboard reads up to format {newest}: update it")


def refuse_unknown(key: str, known: list[str], place: str) -> InputError:
    by_folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(key.casefold()[:60], by_folded, n=1, cutoff=0)
    hint = f'; the nearest known key is "{by_folded[nearest[0]]}"' if nearest else ""
    return InputError(f'{place + ": " if place else ""}unknown key "{key[:60]}"{hint}')


def typed(value: Any, kind: type[T], place: str = "", also: tuple[str, ...] = ()) -> T:
    """`value` as a `kind`. `also` names keys that the caller has already taken out of it."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$")
        if cause.endswith("got `float`") and repr(whole := _whole_numbers(value)) != repr(value):
            return typed(whole, kind, place, also)
        cause = cause.replace("got `float`", "got a decimal number")
        path = path.rstrip("`")
        where = (place + path).lstrip(".")
        found = _type_at(_type_info(kind), path)  # type: ignore[arg-type]
        if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
            known = [f.encode_name for t in found if isinstance(t, inspect.StructType) for f in t.fields]
            raise refuse_unknown(unknown[1], [*known, *(() if path else also)], where) from error
        cause = cause.replace("`float` > 0.0", "a positive number")
        cause = re.sub(r"`\w+(?: \| \w+)+`", lambda kinds: kinds[0].replace(" | ", "` or `"), cause)
        for jargon, plain in _WORDS.items():
            cause = cause.replace(jargon, plain)
        if choices := [f'"{v}"' for t in found if isinstance(t, inspect.LiteralType) for v in t.values]:
            cause += f"; it may be {', '.join(choices)}"
        cause = (cause[0].lower() + cause[1:]).replace("`", '"')
        raise InputError(f"{where}: {cause}" if where else cause) from error


def _whole_numbers(value: Any) -> Any:
    """Scripts and spreadsheets write 2 as 2.0."""
    if isinstance(value, dict):
        return {key: _whole_numbers(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_whole_numbers(each) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else value


@cache
def _type_info(kind: Any) -> inspect.Type:
    return inspect.type_info(kind)


def _options(kind: inspect.Type) -> list[inspect.Type]:
    return list(kind.types) if isinstance(kind, inspect.UnionType) else [kind]


def _type_at(kind: inspect.Type, path: str) -> list[inspect.Type]:
    found = _options(kind)
    for name in re.findall(r"\.(\w+)|\[[^\]]*\]", path):
        inner: list[inspect.Type] = []
        for option in found:
            if isinstance(option, inspect.StructType):
                inner += [field.type for field in option.fields if field.encode_name == name]
            elif isinstance(option, inspect.CollectionType):
                inner.append(option.item_type)
            elif isinstance(option, inspect.DictType):
                inner.append(option.value_type)
        found = [option for each in inner for option in _options(each)]
    return found


def refuse_repeats(ids: list[tuple[str, str]]) -> None:
    """`ids` pairs each id with its place in the file."""
    first: dict[str, str] = {}
    for name, place in ids:
        if first.setdefault(name, place) != place:
            raise InputError(f'{place}: the id "{name}" is repeated; {first[name]} has it already')
