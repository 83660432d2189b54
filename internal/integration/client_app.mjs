// The clients that read an application's stream in a browser: the AI SDK's chat, and AG-UI's agent.
import * as agUI1 from "@ag-ui/client";
import * as agUI0 from "ag-ui-client-0";
import * as ai4 from "ai-4";
import * as ai5 from "ai-5";
import * as ai6 from "ai-6";
import * as ai7 from "ai-7";

const completion = (content, reasoning_content, tool_calls, unfinished) => ({
  choices: [{ message: { content, reasoning_content, tool_calls, unfinished } }],
});

const call = (id, name, input) => ({ id, function: { name, arguments: input } });

const join = (items, text) => items.map(text).join("");

// useChat is this class with a state that re-renders.
const readChat = (ai) => async (api) => {
  const state = {
    status: "ready",
    messages: [],
    pushMessage: (message) => state.messages.push(message),
    popMessage: () => state.messages.pop(),
    replaceMessage: (index, message) => (state.messages[index] = message),
    snapshot: (value) => structuredClone(value),
  };
  class Chat extends ai.AbstractChat {}
  await new Chat({ state, transport: new ai.DefaultChatTransport({ api }) }).sendMessage({ text: "Hi" });
  if (state.error) throw state.error;

  const parts = state.messages.slice(1).flatMap((message) => message.parts);
  const textOf = (type) => join(parts, (part) => (part.type === type ? part.text : ""));
  const calls = parts.filter((part) => part.toolCallId !== undefined).map((part) => {
    const input = part.input === undefined ? (part.rawInput ?? {}) : part.input;
    return call(part.toolCallId, part.toolName ?? part.type.slice("tool-".length), JSON.stringify(input));
  });
  const unfinished = parts.some((part) => part.state?.endsWith("streaming"));
  return completion(textOf("text"), textOf("reasoning"), calls, unfinished);
};

async function readDataStream(api) {
  let message = { content: "", toolInvocations: [] };
  await ai4.callChatApi({
    api,
    body: {},
    generateId: () => "id",
    onUpdate: (update) => (message = update.message),
    restoreMessagesOnFailure() {},
  });
  const invocations = message.toolInvocations ?? [];
  const calls = invocations.map((each) => call(each.toolCallId, each.toolName, JSON.stringify(each.args ?? {})));
  const unfinished = invocations.some((each) => each.state === "partial-call");
  return completion(message.content, message.reasoning, calls, unfinished);
}

const runAgent = (agUI) => async (url) => {
  const agent = new agUI.HttpAgent({ url });
  await agent.runAgent();
  const textOf = (role) => join(agent.messages, (message) => (message.role === role ? (message.content ?? "") : ""));
  const calls = agent.messages.flatMap((message) => message.toolCalls ?? []);
  return completion(textOf("assistant"), textOf("reasoning"), calls);
};

export const clients = {
  "ai-4": readDataStream,
  "ai-5": readChat(ai5),
  "ai-6": readChat(ai6),
  "ai-7": readChat(ai7),
  "ag-ui-client-0": runAgent(agUI0),
  "ag-ui-client-1": runAgent(agUI1),
};
