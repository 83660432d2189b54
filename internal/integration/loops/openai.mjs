// node openai.mjs PACKAGE chat|responses is a loop on the stream helpers of npm's openai.
import { maxTurns, question, runTool, weather } from "./weather.mjs";

const [packageName, api] = process.argv.slice(2);
const { default: OpenAI } = await import(packageName);
const { toResponseInputItems } = await import(`${packageName}/lib/responses/ResponseInputItems`);
const client = new OpenAI();
const declaration = { name: weather.name, description: weather.description, parameters: weather.schema };
const history = [{ role: "user", content: question }];

// Each takes one turn, and returns the results of its calls.
const turns = {
  async chat() {
    const tools = [{ type: "function", function: declaration }];
    const message = await client.chat.completions.stream({ model: "m", messages: history, tools }).finalMessage();
    console.log(message.content);
    history.push(message);
    return (message.tool_calls ?? []).map(({ id, function: call }) => {
      return { role: "tool", tool_call_id: id, content: runTool(call.name, JSON.parse(call.arguments || "{}")) };
    });
  },

  async responses() {
    const tools = [{ type: "function", ...declaration }];
    const response = await client.responses.stream({ model: "m", input: history, tools }).finalResponse();
    console.log(response.output_text);
    history.push(...toResponseInputItems(response.output));
    const calls = response.output.filter((item) => item.type === "function_call");
    return calls.map(({ call_id, name, arguments: text }) => {
      return { type: "function_call_output", call_id, output: runTool(name, JSON.parse(text || "{}")) };
    });
  },
};

for (let turn = 0; turn < maxTurns; turn++) {
  const results = await turns[api]();
  if (results.length === 0) break;
  history.push(...results);
}
