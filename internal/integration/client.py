"""python client.py CLIENT BASE_URL... is client.mjs for openai-python."""
import json
import sys
import warnings

import openai


def read_chat(client):
    with client.chat.completions.stream(model="m", messages=[{"role": "user", "content": "Hi"}]) as events:
        return events.get_final_completion().model_dump()


def read_response(client):
    with client.responses.stream(model="m", input="Hi") as events:
        response = events.get_final_response()
    calls = [{"id": item.call_id, "function": {"name": item.name, "arguments": item.arguments}}
             for item in response.output if item.type == "function_call"]
    return {"choices": [{"message": {"content": response.output_text, "tool_calls": calls}}]}


warnings.simplefilter("ignore")
read = {"chat": read_chat, "responses": read_response}[sys.argv[1]]
connection = openai.OpenAI(base_url=sys.argv[2], api_key="k", max_retries=0)
for base_url in sys.argv[2:]:
    try:
        completion = read(connection.with_options(base_url=base_url))
        # Halves of a character that were never joined show as they would to a user, and not as JSON's escapes.
        print(json.dumps({"completion": completion}, ensure_ascii=False).encode(errors="replace").decode())
    except Exception as error:
        print(json.dumps({"error": repr(error)[:200]}))
