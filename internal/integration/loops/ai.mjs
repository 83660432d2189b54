// node ai.mjs chat|responses|anthropic is the AI SDK's own loop.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { jsonSchema, stepCountIs, streamText } from "ai-7";
import { maxTurns, question, runTool, weather } from "./weather.mjs";

const models = {
  chat: () => createOpenAICompatible({ name: "test", baseURL: process.env.OPENAI_BASE_URL }).chatModel("m"),
  responses: () => createOpenAI().responses("m"),
  anthropic: () => createAnthropic()("m"),
};
globalThis.AI_SDK_LOG_WARNINGS = false;

const tool = {
  description: weather.description,
  inputSchema: jsonSchema(weather.schema),
  execute: (input) => runTool(weather.name, input),
};
const { textStream } = streamText({
  model: models[process.argv[2]](),
  prompt: question,
  tools: { [weather.name]: tool },
  stopWhen: stepCountIs(maxTurns),
  onError({ error }) {
    console.error(error);
    process.exitCode = 1;
  },
});
for await (const text of textStream) process.stdout.write(text);
