"""Call one of the user's own tools. What it returns is read and cited as a page is."""

from langchain_core.tools import BaseTool, ToolException
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import ValidationError

from ..core.actions import Action
from ..core.entries import Outcome
from ..core.errors import ActionError
from ..core.evidence import Page
from ..core.http import describe
from ..core.state import Research
from ..tools.ranking import Candidate, rank_passages, select
from .acting import Job, act
from .agent import Agent

NODE = "tool"


def action_for(tool: BaseTool) -> Action:
    schema = convert_to_openai_tool(tool)["function"]["parameters"]
    return Action(tool.name, tool.description, schema, node=NODE, label=tool.name)


async def use_tool(agent: Agent, state: Research) -> Research:
    return await act(agent, state, NODE, _use)


async def _use(job: Job) -> Outcome:
    name = job.call["name"]
    try:
        message = await job.agent.tools[name].ainvoke({**job.call, "id": job.call["id"] or name, "type": "tool_call"})
    except (ToolException, ValidationError) as error:
        raise ActionError(describe(error)) from error
    page = Page(f"tool:{name}", name, message.text)
    passages = select(rank_passages([Candidate(page)], job.intent, ""), job.room, ())
    return await job.outcome([page], passages, "") if passages else {"note": "The tool returned nothing."}
