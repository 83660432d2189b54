// The clients that read a model's own stream: Chat Completions and Responses.
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { ChatOpenAI, convertMessagesToCompletionsMessageParams } from "@langchain/openai";
import OpenAI6 from "openai";
import OpenAI7 from "openai-7";

const apiKey = "secret-key-0123456789";

const completion = (message, finish_reason, prompt_tokens, completion_tokens) => ({
  choices: [{ message, finish_reason }],
  usage: { prompt_tokens, completion_tokens },
});

const connect = (OpenAI, baseURL) => new OpenAI({ baseURL, apiKey, maxRetries: 0, logLevel: "off" });

const readChat = (OpenAI) => (baseURL) =>
  connect(OpenAI, baseURL)
    .chat.completions.stream({ model: "m", messages: [{ role: "user", content: "Hi" }] })
    .finalChatCompletion();

const readResponse = (OpenAI) => async (baseURL) => {
  const { output } = await connect(OpenAI, baseURL).responses.stream({ model: "m", input: "Hi" }).finalResponse();
  const parts = output.filter((item) => item.type === "message").flatMap((item) => item.content);
  const calls = output.filter((item) => item.type === "function_call");
  return completion({
    content: parts.map((part) => part.text ?? "").join(""),
    tool_calls: calls.map((call) => ({ id: call.call_id, function: call })),
  });
};

export const clients = {
  "openai-6": readChat(OpenAI6),
  "openai-7": readChat(OpenAI7),
  "openai-6-responses": readResponse(OpenAI6),
  "openai-7-responses": readResponse(OpenAI7),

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
        const call = { name: part.toolName, arguments: part.input };
        message.tool_calls.push({ id: part.toolCallId, function: call, extra_content });
      }
    }
    const { inputTokens, outputTokens } = finish.usage;
    return completion(message, finish.finishReason.raw, inputTokens.total, outputTokens.total);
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
      // What counts is the reasoning that the next request would carry.
      reasoning_content: raw?.reasoning_content &&
        convertMessagesToCompletionsMessageParams({ messages: [joined] })[0].reasoning_content,
      tool_calls: joined?.tool_calls?.map(call),
      invalid_tool_calls: joined?.invalid_tool_calls?.map(call),
    };
    return completion(message, joined?.response_metadata.finish_reason, usage?.input_tokens, usage?.output_tokens);
  },
};
