// node client.mjs CLIENT BASE_URL... streams a reply from each URL, and prints
// what the client made of it in the shape of a chat completion, one line each.
const [name, ...baseURLs] = process.argv.slice(2);
const { clients } = await import(/^(ai-\d|ag-ui)/.test(name) ? "./client_app.mjs" : "./client_model.mjs");

const print = console.log;
console.log = console.error; // LangChain logs its warnings there
process.on("unhandledRejection", console.error); // @ag-ui/client also throws from a subscription that nobody awaits

for (const baseURL of baseURLs) {
  try {
    print(JSON.stringify({ completion: await clients[name](baseURL) }));
  } catch (error) {
    print(JSON.stringify({ error: String(error).replaceAll(/\s+/g, " ").slice(0, 200) }));
  }
}
