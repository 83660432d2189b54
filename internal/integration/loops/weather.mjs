// What the loops share: one question, and one tool.
export const question = "What is the weather?";
export const maxTurns = 4;

export const weather = {
  name: "get_weather",
  description: "The weather at a place",
  schema: { type: "object", properties: { place: { type: "string" } }, required: ["place"] },
};

export const runTool = (name, input) => (name === weather.name ? `Fog at ${input.place}.` : `There is no ${name}.`);
