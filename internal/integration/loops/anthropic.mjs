// A loop on the stream helper of @anthropic-ai/sdk.
import Anthropic from "@anthropic-ai/sdk";
import { maxTurns, question, runTool, weather } from "./weather.mjs";

const client = new Anthropic();
const tools = [{ name: weather.name, description: weather.description, input_schema: weather.schema }];
const messages = [{ role: "user", content: question }];

for (let turn = 0; turn < maxTurns; turn++) {
  const stream = client.messages.stream({ model: "m", max_tokens: 4096, thinking: { type: "adaptive" }, messages, tools });
  const { content } = await stream.on("text", (text) => process.stdout.write(text)).finalMessage();
  const calls = content.filter((block) => block.type === "tool_use");
  if (calls.length === 0) break;
  const results = calls.map(({ id, name, input }) => {
    return { type: "tool_result", tool_use_id: id, content: runTool(name, input) };
  });
  messages.push({ role: "assistant", content }, { role: "user", content: results });
}
