package integration

import (
	"fmt"
	"strings"

	"github.com/ssescope/ssescope/internal/streamtest"
)

// siblings returns forms of a fault that break other clients than its rule's example does.
func siblings() map[string]string {
	deltas := func(finish string, each ...string) string {
		events := streamtest.Role("c")
		for _, delta := range each {
			events += streamtest.Chunk("c", delta, "")
		}
		return events + streamtest.Chunk("c", "", finish) + streamtest.Done
	}
	calls := func(entries ...string) string {
		for i, entry := range entries {
			entries[i] = `"tool_calls":[{` + entry + `}]`
		}
		return deltas("tool_calls", entries...)
	}
	open := func(id, name, arguments string) string {
		return fmt.Sprintf(`"id":%q,"type":"function","function":{"name":%q,"arguments":%q}`, id, name, arguments)
	}
	more := func(arguments string) string { return fmt.Sprintf(`"function":{"arguments":%q}`, arguments) }
	between := func(event string) string {
		return streamtest.Role("c") + event + "\n\n" + streamtest.Text("c", "Hi") + streamtest.Stop("c")
	}
	const zero, one, two = `"index":0,`, `{"n":1}`, `{"n":2}`
	return map[string]string{
		"reasoning": deltas("stop", `"reasoning":"a"`, `"reasoning":"b"`, `"content":"Hi"`),
		"reasoning under two names": deltas("stop", `"reasoning":"a","reasoning_content":"a"`,
			`"reasoning":"b","reasoning_content":"b"`, `"content":"Hi"`),
		"null payload":            between("data: null"),
		"number payload":          between("data: 1"),
		"retry alone":             between("retry: 100"),
		"no index, in pieces":     calls(open("a", "f", ""), more(one)),
		"no index, two calls":     calls(open("a", "f", one), open("b", "g", two)),
		"no index, two in pieces": calls(open("a", "f", ""), more(one), open("b", "g", ""), more(two)),
		"reused index, in pieces": calls(zero+open("a", "f", ""), zero+more(one),
			zero+open("b", "g", ""), zero+more(two)),
		"negative index": calls(`"index":-1,` + open("a", "f", one)),
		"late name": calls(zero+`"id":"a","type":"function","function":{}`,
			zero+`"function":{"name":"f"}`, zero+more(one)),
		"name that grows": calls(zero+open("a", "get", ""),
			zero+`"function":{"name":"get_time"}`, zero+more(one)),
		"late id and name":   calls(zero+`"type":"function","function":{}`, zero+open("a", "f", one)),
		"arguments not JSON": calls(zero + open("a", "f", "n=1")),

		"Responses reasoning":                  reasoningResponse(0, "Hm."),
		"Responses reasoning at another index": reasoningResponse(1, "Hm."),
		"Responses reasoning done otherwise":   reasoningResponse(0, "Ah."),
	}
}

// reasoningResponse returns a Responses stream that reasons "Hm." at a content_index, and is done with the given text.
func reasoningResponse(index int, done string) string {
	const place = `"item_id":"rs1","output_index":0,`
	part := fmt.Sprintf(`{"type":"reasoning_text","text":%q}`, done)
	item := `{"type":"reasoning","id":"rs1","summary":[],"content":[` + part + `]}`
	events := []string{
		`created","response":{"id":"r1","output":[]}`,
		`output_item.added","output_index":0,"item":{"type":"reasoning","id":"rs1","summary":[],"content":[]}`,
		`content_part.added",` + place + `"content_index":0,"part":{"type":"reasoning_text","text":""}`,
		fmt.Sprintf(`reasoning_text.delta",%s"content_index":%d,"delta":"Hm."`, place, index),
		fmt.Sprintf(`reasoning_text.done",%s"content_index":%d,"text":%q`, place, index, done),
		`content_part.done",` + place + `"content_index":0,"part":` + part,
		`output_item.done","output_index":0,"item":` + item,
		`completed","response":{"id":"r1","status":"completed","output":[` + item + `]}`,
	}
	var body strings.Builder
	for i, event := range events {
		fmt.Fprintf(&body, "data: {\"type\":\"response.%s,\"sequence_number\":%d}\n\n", event, i)
	}
	return body.String()
}
