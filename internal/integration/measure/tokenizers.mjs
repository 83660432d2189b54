// Prints how far the context that `turns` estimates is from what real tokenizers count. The runs are made up, and
// their texts are the project's own files. From the project's root:
//
//   node internal/integration/measure/tokenizers.mjs SSESCOPE
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { getEncoding } from "js-tiktoken";

const turns = 13;
const framing = 4; // tokens that the server adds to each message
const smallestShare = 0.02; // of the context, for a part to be scored

const read = (path) => readFileSync(path, "utf8");
const prose = read("docs/live.md") + read("docs/probe.md");
const regions = new Intl.DisplayNames("zh", { type: "region", fallback: "none" });
const letters = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];

// The text that each tool's results are cut from.
const sources = {
  read_code: read("internal/input/lines.go") + read("internal/input/values.go"),
  read_page: read("docs/validate.md"),
  read_json: read("samples/openai-tool-calls.sse").repeat(4),
  read_hashes: read("go.sum").repeat(2),
  read_chinese: letters.flatMap((a) => letters.map((b) => regions.of(a + b))).filter(Boolean).join("，").repeat(12),
};
const names = Object.keys(sources);
const system = prose.slice(0, 6000);
const question = "Why does the build fail?";
const tools = names.map((name, i) => ({
  name,
  description: prose.slice(6000 + 2500 * i, 6500 + 3000 * i),
  parameters: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
}));

// A dialect writes a request from the earlier steps, and the reply that a step is.
const dialects = {
  Chat: {
    path: "chat/completions",
    request: (steps) => ({
      tools: tools.map((tool) => ({ type: "function", function: tool })),
      messages: [
        { role: "system", content: system },
        { role: "user", content: question },
        ...steps.flatMap((step) => [
          chatMessage(step),
          ...step.calls.map((call) => ({ role: "tool", tool_call_id: call.id, content: call.result })),
        ]),
      ],
    }),
    reply: (step, input, output) => ({
      object: "chat.completion",
      choices: [{ index: 0, message: chatMessage(step), finish_reason: "tool_calls" }],
      usage: { prompt_tokens: input, completion_tokens: output, total_tokens: input + output },
    }),
  },
  Anthropic: {
    path: "messages",
    request: (steps) => ({
      max_tokens: 1000,
      system,
      tools: tools.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters })),
      messages: [
        { role: "user", content: question },
        ...steps.flatMap((step) => [
          { role: "assistant", content: anthropicBlocks(step) },
          {
            role: "user",
            content: step.calls.map((call) => ({ type: "tool_result", tool_use_id: call.id, content: call.result })),
          },
        ]),
      ],
    }),
    reply: (step, input, output) => ({
      type: "message",
      role: "assistant",
      content: anthropicBlocks(step),
      stop_reason: "tool_use",
      usage: { input_tokens: input, output_tokens: output },
    }),
  },
};

function chatMessage({ text, calls }) {
  const write = ({ id, name, input }) => ({ id, type: "function", function: { name, arguments: JSON.stringify(input) } });
  return { role: "assistant", content: text, tool_calls: calls.map(write) };
}

function anthropicBlocks({ text, calls }) {
  return [{ type: "text", text }, ...calls.map(({ id, name, input }) => ({ type: "tool_use", id, name, input }))];
}

function makeStep(turn, callsPerTurn) {
  const calls = Array.from({ length: callsPerTurn }, (_, i) => {
    const number = turn * callsPerTurn + i;
    const name = names[number % names.length];
    const start = 600 * turn;
    const size = 1000 + ((number * 977) % 3000);
    return { id: `call_${number}`, name, input: { path: `${number}` }, result: sources[name].slice(start, start + size) };
  });
  return { text: prose.slice(200 * turn, 200 * turn + 160), calls };
}

// makeRun returns a capture, and the tokens of each part of its last request.
function makeRun(dialect, encoding, callsPerTurn) {
  const count = (text) => encoding.encode(text).length;
  const outputOf = (step) => count(step.text + step.calls.map((call) => call.name + JSON.stringify(call.input)).join(""));
  const parts = { system: count(system) + framing, user: count(question) + framing, assistant: 0 };
  for (const tool of tools) {
    parts[`tool ${tool.name}`] = count(JSON.stringify(tool));
    parts[`result ${tool.name}`] = 0;
  }
  const steps = [];
  const records = [];
  for (let turn = 0; turn < turns; turn++) {
    const previous = steps.at(-1);
    if (previous) {
      parts.assistant += outputOf(previous) + framing;
      previous.calls.forEach((call) => (parts[`result ${call.name}`] += count(call.result) + framing));
    }
    const step = makeStep(turn, callsPerTurn);
    const reply = { id: `reply_${turn}`, model: "m", ...dialect.reply(step, sum(parts), outputOf(step)) };
    records.push(
      {
        ssescope_capture: 1,
        started: new Date(1000 * turn).toISOString(),
        method: "POST",
        url: `http://localhost/v1/${dialect.path}`,
        body: JSON.stringify({ model: "m", ...dialect.request(steps) }),
      },
      { at_ms: 1, status: 200, headers: { "content-type": "application/json" } },
      { at_ms: 2, data: JSON.stringify(reply) },
      { at_ms: 3, end: "closed" },
    );
    steps.push(step);
  }
  return { capture: records.map((record) => JSON.stringify(record) + "\n").join(""), parts };
}

function sum(parts) {
  return Object.values(parts).reduce((a, b) => a + b);
}

// worstErrors returns the largest error among the results, and that among the other parts.
function worstErrors({ capture, parts }) {
  const { context } = JSON.parse(execFileSync(process.argv[2], ["turns", "--format", "json"], { input: capture }));
  const worst = { results: 0, others: 0 };
  for (const [name, tokens] of Object.entries(parts)) {
    const estimate = context.find((part) => `${part.kind} ${part.name ?? ""}`.trim() === name)?.tokens ?? 0;
    const group = name.startsWith("result") ? "results" : "others";
    if (tokens >= smallestShare * sum(parts)) {
      worst[group] = Math.max(worst[group], Math.abs(estimate / tokens - 1));
    }
  }
  return worst;
}

console.log("| Tokenizer | Results, one call a turn | Results, three calls a turn | System prompt, tools and replies |");
console.log("| --- | --: | --: | --: |");
for (const name of ["o200k_base", "cl100k_base", "gpt2"]) {
  const encoding = getEncoding(name);
  const errorsWith = (calls) => Object.values(dialects).map((dialect) => worstErrors(makeRun(dialect, encoding, calls)));
  const worst = (errors, group) => `${(100 * Math.max(...errors.map((each) => each[group]))).toFixed(1)}%`;
  const single = errorsWith(1);
  const parallel = errorsWith(3);
  const cells = [name, worst(single, "results"), worst(parallel, "results"), worst([...single, ...parallel], "others")];
  console.log(`| ${cells.join(" | ")} |`);
}
