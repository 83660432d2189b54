// node proxied.mjs CLIENT streams one reply with an SDK that takes its address from the environment,
// and prints the names of the tools that were called.
const messages = [{ role: "user", content: "Hi" }];

async function azure(options) {
  const { AzureOpenAI } = await import("openai-7");
  const client = new AzureOpenAI({ apiKey: "k", apiVersion: "2024-10-21", maxRetries: 0, ...options });
  const reply = await client.chat.completions.stream({ model: "m", messages }).finalMessage();
  return reply.tool_calls.map((call) => call.function.name);
}

const clients = {
  azure: () => azure({}),
  "azure-endpoint": () => azure({ endpoint: process.env.AZURE_OPENAI_ENDPOINT }),

  async bedrock() {
    const { BedrockRuntimeClient, ConverseStreamCommand } = await import("@aws-sdk/client-bedrock-runtime");
    const client = new BedrockRuntimeClient({ region: "us-east-1", maxAttempts: 1 });
    const request = { modelId: "m", messages: [{ role: "user", content: [{ text: "Hi" }] }] };
    const response = await client.send(new ConverseStreamCommand(request));
    const names = [];
    for await (const event of response.stream) names.push(event.contentBlockStart?.start.toolUse.name);
    client.destroy();
    return names;
  },

  async anthropic() {
    const { Anthropic } = await import("@anthropic-ai/sdk");
    const client = new Anthropic({ apiKey: "k", maxRetries: 0 });
    const reply = await client.messages.stream({ model: "m", max_tokens: 100, messages }).finalMessage();
    return reply.content.map((block) => block.name);
  },

  async "ai-sdk-anthropic"() {
    const { createAnthropic } = await import("@ai-sdk/anthropic");
    const prompt = [{ role: "user", content: [{ type: "text", text: "Hi" }] }];
    const { stream } = await createAnthropic({ apiKey: "k" })("m").doStream({ prompt });
    const names = [];
    for await (const part of stream) names.push(part.type === "tool-call" && part.toolName);
    return names;
  },
};

console.log((await clients[process.argv[2]]()).filter(Boolean).join(" "));
