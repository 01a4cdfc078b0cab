"""What is left of a run's limits, and when the next turn must be the last."""

import math
from dataclasses import dataclass

from ..core.effort import Effort
from ..core.settings import Settings
from ..core.transcript import Limits, Transcript, total_usage
from ..models.call import BYTES_PER_TOKEN

LIMITS = ("steps", "tokens", "time", "context")
ANSWER_TOKENS = 300
"""Kept back for the last reply."""
EXPLORER_PROMPT_TOKENS = 500


@dataclass(frozen=True)
class Budget:
    transcript: Transcript
    effort: Effort
    steps: int
    tokens: float
    seconds: float
    reserve: float
    """Seconds kept back for the last turn."""

    @property
    def working_seconds(self) -> float | None:
        return None if self.seconds == math.inf else max(self.seconds - self.reserve, 0)

    @property
    def _result_tokens(self) -> float:
        return self.effort.reading_bytes * 1.3 / BYTES_PER_TOKEN  # with titles and links

    def prompt_tokens(self, size: int | None = None) -> int:
        """For a prompt of `size` bytes, from the server's count of the last one; by default, that one."""
        last = next((turn for turn, _ in reversed(list(self.transcript.steps())) if "prompt_bytes" in turn), None)
        known_size, known = (last["prompt_bytes"], last["usage"]["prompt_tokens"]) if last else (0, 0)
        size = known_size if size is None else size
        return math.ceil(max(known + (size - known_size) / BYTES_PER_TOKEN, size / 6))

    def reached(self, size: int, context: int | None) -> str:
        """The limit that leaves no room for another action and an answer after it, if one does."""
        now = self.prompt_tokens(size) + ANSWER_TOKENS
        after = now + self._result_tokens + ANSWER_TOKENS
        short = (self.steps <= 1, now + after > self.tokens, self.working_seconds == 0, after > (context or math.inf))
        return next((limit for limit, is_short in zip(LIMITS, short, strict=True) if is_short), "")

    def reply_tokens(self, size: int, context: int | None, closing: bool) -> int:
        prompt = self.prompt_tokens(size)
        spare = self.tokens - prompt
        if not closing:
            spare = (spare - prompt - self._result_tokens - ANSWER_TOKENS) / 2  # the last turn reads this reply
        return int(min(self.effort.reply_tokens, spare, (context or math.inf) - prompt))

    def explorer_share(self, explorers: int) -> Limits | None:
        """None where too little is left to be worth a context of its own."""
        steps = min(self.effort.explorer_steps, (self.steps - 1) // explorers)
        tokens = (self.tokens - self.prompt_tokens() - self._result_tokens - 2 * ANSWER_TOKENS) / explorers
        if steps < 1 or tokens < EXPLORER_PROMPT_TOKENS + self._result_tokens + ANSWER_TOKENS:
            return None
        return {"steps": steps, "tokens": None if tokens == math.inf else int(tokens), "seconds": self.working_seconds}


def budget_for(transcript: Transcript, settings: Settings, effort: Effort) -> Budget:
    limits = transcript.question.get("limits") or Limits(
        steps=settings.max_steps or effort.steps, tokens=settings.max_tokens, seconds=settings.max_time
    )
    used = total_usage(transcript.current)
    seconds = math.inf if limits["seconds"] is None else limits["seconds"]
    slowest = max((turn.get("seconds", 0) for turn, _ in transcript.steps()), default=0)
    return Budget(
        transcript,
        effort,
        steps=limits["steps"] - used["model_calls"],
        tokens=(limits["tokens"] or math.inf) - used["prompt_tokens"] - used["completion_tokens"],
        seconds=seconds - transcript.seconds,
        reserve=min(max(seconds / 4, 2 * slowest), seconds / 2),
    )
