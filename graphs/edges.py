"""Where a run goes next. Each choice follows from the transcript, so a resumed run makes the same one."""

from ..agent.agent import Agent
from ..agent.privacy import WEB_FIRST, can_ask_user, can_send_out, needs_approval
from ..core.state import Research
from ..core.transcript import Transcript


def after_planning(state: Research) -> str:
    transcript = Transcript(state["transcript"])
    plan = transcript.plan
    if transcript.asking:
        return "clarify"
    if transcript.question.get("by_hand"):
        return "recheck"
    if not plan and "review_plan" in transcript.question:
        return "revise"
    if not plan or plan["accepted"]:
        return "think"
    if plan.get("revising"):
        return "revise"
    return "review"


def after_thinking(agent: Agent, state: Research) -> list[str]:
    transcript = Transcript(state["transcript"])
    if transcript.asking:
        return ["clarify"]
    if transcript.entries[-1]["kind"] == "remark" and not transcript.next_calls:
        return ["think"]
    _, turn = transcript.last_turn
    if "final" in turn or "closing" in turn:
        return ["finish"]
    if _must_ask_user(agent, transcript):
        return ["approve"]
    called = {turn["calls"][place]["name"] for place in transcript.next_calls}
    nodes = {action.node for action in (*agent.actions, WEB_FIRST) if action.name in called}
    return sorted(nodes) or ["think"]


def _must_ask_user(agent: Agent, transcript: Transcript) -> bool:
    if not (can_ask_user(agent, transcript) and needs_approval(agent, transcript) and can_send_out(agent)):
        return False
    return bool(transcript.next_calls) and transcript.entries[-1]["kind"] != "approval"
