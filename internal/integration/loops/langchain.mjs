// A loop that joins the chunks of @langchain/openai.
import { ChatOpenAI } from "@langchain/openai";
import { maxTurns, question, runTool, weather } from "./weather.mjs";

const declaration = { name: weather.name, description: weather.description, parameters: weather.schema };
const model = new ChatOpenAI({ model: "m" }).bindTools([{ type: "function", function: declaration }]);
const messages = [{ role: "user", content: question }];

for (let turn = 0; turn < maxTurns; turn++) {
  let message;
  for await (const chunk of await model.stream(messages)) message = message?.concat(chunk) ?? chunk;
  console.log(message.text);
  if (message.tool_calls.length === 0) break;
  messages.push(message);
  for (const { id, name, args } of message.tool_calls) {
    messages.push({ role: "tool", tool_call_id: id, content: runTool(name, args) });
  }
}
