"""A team in the OpenAI Agents SDK. It knows nothing of Atelier, or of telemetry."""

from agents import Agent, OpenAIChatCompletionsModel, Runner
from openai import AsyncOpenAI

model = OpenAIChatCompletionsModel("scripted", AsyncOpenAI())
counter = Agent(name="Counter", instructions="Count.", model=model)
writer = Agent(name="Writer", instructions="Write.", model=model, tools=[counter.as_tool("tally", "Counts.")])
triage = Agent(name="Triage", instructions="Route.", model=model, handoffs=[writer])
print(Runner.run_sync(triage, "zebra-marker").final_output, flush=True)
input()
