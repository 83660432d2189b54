// Streams a reply from each base URL given, and prints what openai-node made of it, one line each.
import OpenAI from "openai";

for (const baseURL of process.argv.slice(2)) {
  const client = new OpenAI({ baseURL, apiKey: "secret-key-0123456789", maxRetries: 0, logLevel: "off" });
  const request = { model: "m", messages: [{ role: "user", content: "Hi" }] };
  try {
    console.log(JSON.stringify({ completion: await client.chat.completions.stream(request).finalChatCompletion() }));
  } catch (error) {
    console.log(JSON.stringify({ error: String(error) }));
  }
}
