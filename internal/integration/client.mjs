// node client.mjs CLIENT BASE_URL... streams a reply from each URL, and prints
// what the client made of it in the shape of a chat completion, one line each.
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { ChatOpenAI } from "@langchain/openai";
import OpenAI from "openai";

const apiKey = "secret-key-0123456789";

const completion = (message, finish_reason, prompt_tokens, completion_tokens) => ({
  choices: [{ message, finish_reason }],
  usage: { prompt_tokens, completion_tokens },
});

const clients = {
  "openai-node": (baseURL) =>
    new OpenAI({ baseURL, apiKey, maxRetries: 0, logLevel: "off" }).chat.completions
      .stream({ model: "m", messages: [{ role: "user", content: "Hi" }] })
      .finalChatCompletion(),

  async "ai-sdk"(baseURL) {
    const model = createOpenAICompatible({ name: "test", baseURL, apiKey }).chatModel("m");
    const { stream } = await model.doStream({ prompt: [{ role: "user", content: [{ type: "text", text: "Hi" }] }] });
    const message = { content: "", reasoning_content: "", tool_calls: [] };
    let finish;
    for await (const part of stream) {
      if (part.type === "error") throw new Error(`error part: ${part.error?.message ?? JSON.stringify(part.error)}`);
      if (part.type === "text-delta") message.content += part.delta;
      if (part.type === "reasoning-delta") message.reasoning_content += part.delta;
      if (part.type === "finish") finish = part;
      if (part.type === "tool-call") {
        const thought_signature = part.providerMetadata?.test?.thoughtSignature;
        const extra_content = thought_signature && { google: { thought_signature } };
        message.tool_calls.push({ id: part.toolCallId, function: { name: part.toolName, arguments: part.input }, extra_content });
      }
    }
    return completion(message, finish.finishReason.raw, finish.usage.inputTokens.total, finish.usage.outputTokens.total);
  },

  async langchain(baseURL) {
    const model = new ChatOpenAI({ model: "m", apiKey, maxRetries: 0, configuration: { baseURL, logLevel: "off" } });
    let joined;
    for await (const chunk of await model.stream("Hi")) joined = joined?.concat(chunk) ?? chunk;
    const { additional_kwargs: raw, usage_metadata: usage } = joined ?? {};
    const call = (c) => ({
      id: c.id,
      function: { name: c.name, arguments: c.error ? c.args : JSON.stringify(c.args) },
      extra_content: raw.tool_calls?.find(({ id }) => id === c.id)?.extra_content,
    });
    const message = {
      type: joined?.type,
      content: joined?.content,
      reasoning_content: raw?.reasoning_content,
      tool_calls: joined?.tool_calls?.map(call),
      invalid_tool_calls: joined?.invalid_tool_calls?.map(call),
    };
    return completion(message, joined?.response_metadata.finish_reason, usage?.input_tokens, usage?.output_tokens);
  },
};

const print = console.log;
console.log = console.error; // LangChain logs its warnings there

const [name, ...baseURLs] = process.argv.slice(2);
for (const baseURL of baseURLs) {
  try {
    print(JSON.stringify({ completion: await clients[name](baseURL) }));
  } catch (error) {
    print(JSON.stringify({ error: String(error).split("\n")[0] }));
  }
}
