"""Asks an OpenAI-compatible endpoint. Every reply is written down as it comes, so none is paid for twice."""

import os
import random
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from itemlens.errors import ItemlensError, QueryError, missing_extra
from itemlens.remote.endpoint_replies import Journal, Reply, Request, parsed

Progress = Callable[[int, int, str], None]
_PASSING = (408, 409, 425, 429)
_LONGEST_WAIT = 60.0


@dataclass(frozen=True)
class Endpoint:
    """Where to ask, such as `http://localhost:8000/v1`. `api_key_env` names the variable that holds the key."""

    url: str
    api_key_env: str = "OPENAI_API_KEY"
    concurrency: int = 4
    timeout: float = 120.0
    retries: int = 4

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise QueryError("An endpoint is an address such as http://localhost:8000/v1.")
        if parts.username or parts.password or parts.query:
            raise QueryError(
                f"The endpoint's address is stored, so keep keys out of it. Set {self.api_key_env}."
            )
        if self.concurrency < 1 or self.retries < 0 or not self.timeout > 0:
            raise QueryError("Concurrency and time-out must be above 0, and retries 0 or more.")
        object.__setattr__(self, "url", self.url.rstrip("/").removesuffix("/chat/completions"))


def ask(
    endpoint: Endpoint,
    model: str,
    requests: Sequence[Request],
    settings: Mapping[str, Any],
    journal_path: Path,
    progress: Progress | None = None,
) -> list[Reply]:
    """A reply for each request. One that still fails after its retries has an `error`, and is not kept."""
    with Journal(journal_path) as journal:
        replies = dict(journal.replies)
        pending = {request.mark: request for request in requests if request.mark not in replies}
        if pending:
            caller = _Caller(endpoint, model, settings, journal)
            pool = ThreadPoolExecutor(endpoint.concurrency)
            try:
                futures = {pool.submit(caller.reply, request): mark for mark, request in pending.items()}
                for done, future in enumerate(as_completed(futures), len(requests) - len(pending) + 1):
                    replies[futures[future]] = future.result()
                    if progress:
                        progress(done, len(requests), model)
            finally:
                # Requests under way are paid for, so they are awaited and written down.
                caller.stopped.set()
                pool.shutdown(cancel_futures=True)
                caller.client.close()
    return [replies[request.mark] for request in requests]


class _Caller:
    def __init__(self, endpoint: Endpoint, model: str, settings: Mapping[str, Any], journal: Journal) -> None:
        try:
            import openai
        except ImportError:
            raise missing_extra("Asking a model", "openai") from None
        self.endpoint, self.model, self.settings, self.journal = endpoint, model, dict(settings), journal
        self.key = os.environ.get(endpoint.api_key_env, "").strip()
        self.stopped, self.reached = threading.Event(), False
        self.client = openai.OpenAI(
            base_url=endpoint.url,
            api_key=self.key or "none",
            timeout=endpoint.timeout,
            max_retries=0,  # The client's own retries would count as latency.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def reply(self, request: Request) -> Reply:
        import openai

        for attempt in range(self.endpoint.retries + 1):
            wait, status, unreachable = (
                0.5 * 2.0 ** min(attempt, 10) * random.uniform(0.75, 1.25),
                None,
                False,
            )
            try:
                return self._once(request)
            except openai.APIStatusError as error:
                status, problem = error.status_code, f"HTTP {error.status_code}: {error.response.text[:2000]}"
                wait = _seconds(error.response.headers.get("retry-after"), wait)
            except openai.APITimeoutError:
                problem = f"Timed out after {self.endpoint.timeout:g} s"
            except openai.APIConnectionError as error:
                problem = f"Connection failed: {error.__cause__ or error}"
                unreachable = type(error.__cause__).__name__ == "ConnectError"
            except ValueError as error:
                problem = str(error)
            lasting = status is not None and status < 500 and status not in _PASSING
            if lasting or attempt == self.endpoint.retries or self.stopped.wait(min(wait, _LONGEST_WAIT)):
                break
        problem = (problem.replace(self.key, "[key]") if self.key else problem)[:300]
        if status == 401 or (
            not self.reached and (unreachable or status == 404 or 300 <= (status or 0) < 400)
        ):
            cure = (
                f"the key in {self.endpoint.api_key_env}"
                if status == 401
                else "the address and the model's name"
            )
            raise ItemlensError(
                f"{self.endpoint.url} did not answer for {self.model} ({problem}). Check {cure}, and run the same "
                "command again: replies so far are kept."
            )
        return Reply(error=problem, time=time.time())

    def _once(self, request: Request) -> Reply:
        start = time.monotonic()
        messages: Any = request.messages
        raw = self.client.chat.completions.with_raw_response.create(
            model=self.model, messages=messages, extra_body=self.settings
        )
        self.reached = True
        reply = replace(parsed(raw.http_response.text), latency=time.monotonic() - start, time=time.time())
        self.journal.add(request.mark, reply)
        return reply


def _seconds(header: str | None, default: float) -> float:
    try:
        return max(0.0, float(header or ""))
    except ValueError:
        return default
