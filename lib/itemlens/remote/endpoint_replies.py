"""Requests to a model, its replies, and the file that keeps them."""

import hashlib
import json
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from itemlens.errors import WorkspaceError
from itemlens.lazy import cached_property


def mark(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Request:
    messages: Sequence[Mapping[str, str]]
    draw: object = 0
    """Sets apart requests with the same messages that each need a reply of their own."""

    @classmethod
    def of(cls, prompt: str) -> "Request":
        return cls([{"role": "user", "content": prompt}])

    @cached_property
    def mark(self) -> str:
        return mark(self.messages, self.draw)


@dataclass(frozen=True)
class Reply:
    text: str | None = None
    error: str | None = None
    finish_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    latency: float | None = None
    time: float | None = None
    cost: float | None = None
    """Where the endpoint says what it charged."""


def parsed(body: str) -> Reply:
    """A chat completion, whole or as the stream that some servers send unasked. `ValueError` if it is neither."""
    try:
        if body.lstrip().startswith("{"):
            events, part = [json.loads(body)], "message"
        else:
            lines = (line[5:].strip() for line in body.split("\n") if line.startswith("data:"))
            events, part = [json.loads(line) for line in lines if line != "[DONE]"], "delta"
        choices = [event["choices"][0] for event in events if event.get("choices")]
        said = [choice[part] if part == "message" else choice.get(part) or {} for choice in choices]
        text = "".join(_text(each.get("content") or each.get("refusal") or "") for each in said)
        finish = next(
            (choice["finish_reason"] for choice in choices[::-1] if choice.get("finish_reason")), None
        )
        usage: Any = next((event["usage"] for event in events[::-1] if event.get("usage")), {})
        tokens = [usage.get(name) for name in ("prompt_tokens", "completion_tokens")]
        cost = float(usage["cost"]) if type(usage.get("cost")) in (int, float) else None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ValueError("The reply was cut off, or is no chat completion") from None
    if failure := next((event["error"] for event in events if event.get("error")), None):
        raise ValueError(f"The endpoint reported an error: {failure}")
    if not choices or finish == "error" or (part == "delta" and not finish and "[DONE]" not in body):
        raise ValueError("The reply was cut off, or is no chat completion")
    read, written = (number if type(number) is int else None for number in tokens)
    return Reply(
        text.encode(errors="replace").decode(), None, finish and str(finish), read, written, cost=cost
    )


def _text(content: Any) -> str:
    return content if isinstance(content, str) else "".join(part.get("text") or "" for part in content)


class Journal:
    """One line for each reply. A line that a kill cut short is passed over."""

    def __init__(self, path: Path) -> None:
        self.replies: dict[str, Reply] = {}
        self._path, self._lock, self._turn = path, FileLock(f"{path}.lock"), threading.Lock()

    def __enter__(self) -> Self:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
            self._file = self._path.open("a+b", buffering=0)
        except Timeout:
            raise WorkspaceError(
                "Another command is asking this model the same. Wait for it to end."
            ) from None
        except OSError as error:
            raise WorkspaceError(f"{self._path} cannot be written: {error.strerror}.") from error
        content = self._path.read_bytes()
        for line in content.splitlines():
            with suppress(ValueError, KeyError, TypeError):
                fields = json.loads(line)
                name = fields.pop("request")
                self.replies[name] = Reply(**fields)
        if content and not content.endswith(b"\n"):
            self._file.write(b"\n")
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
        self._lock.release()

    def add(self, request: str, reply: Reply) -> None:
        with self._turn:
            self._file.write(json.dumps({"request": request, **asdict(reply)}).encode() + b"\n")
