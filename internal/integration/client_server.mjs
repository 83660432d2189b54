// node client_server.mjs PORT BASE_URL is an application's server on the package ai, in front of a model's server.
// It answers / with the UI message stream, and /lossy with the same from a backend that does not pass on reasoning.
import { createServer } from "node:http";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { jsonSchema, streamText } from "ai-6";

const [port, baseURL] = process.argv.slice(2);
const model = createOpenAICompatible({ name: "local", baseURL, includeUsage: true }).chatModel("m");
const anyInput = { inputSchema: jsonSchema({ type: "object" }), execute: async () => "sunny" };

createServer((request, response) => {
  if (request.method === "GET") return response.end();
  const result = streamText({ model, prompt: "Hi", tools: { get_weather: anyInput, get_time: anyInput } });
  result.pipeUIMessageStreamToResponse(response, { sendReasoning: request.url !== "/lossy" });
}).listen(port, "127.0.0.1");
