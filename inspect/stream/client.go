package stream

import (
	"maps"
	"slices"
	"strings"
)

// A Client is a library, or a pattern in hand-written loops, that a stream can break.
type Client string

// The clients.
const (
	Python    Client = "openai-python"
	Node      Client = "openai-node"
	Go        Client = "openai-go"
	AISDK     Client = "ai-sdk"
	LangChain Client = "langchain"

	// The chat of the package ai in a browser, by major version.
	AI5 Client = "ai-5"
	AI6 Client = "ai-6"
	AI7 Client = "ai-7"
	// The package @ag-ui/client, by major version.
	AGUI0 Client = "ag-ui-client-0"
	AGUI1 Client = "ag-ui-client-1"

	LoopFirstChoice Client = "loop-first-choice" // reads choices[0] of every chunk
	LoopFirstCall   Client = "loop-first-call"   // reads only tool_calls[0]
	LoopLatestCall  Client = "loop-latest-call"  // appends arguments to the latest call
	LoopAssignID    Client = "loop-assign-id"    // assigns a call's id whenever the member is there
	LoopConcatID    Client = "loop-concat-id"    // concatenates a call's ids
	LoopEveryLine   Client = "loop-every-line"   // takes each line for "data: " and JSON
)

// Clients lists every client, libraries first.
func Clients() []Client {
	return []Client{Python, Node, Go, AISDK, LangChain, AI5, AI6, AI7, AGUI0, AGUI1,
		LoopFirstChoice, LoopFirstCall, LoopLatestCall, LoopAssignID, LoopConcatID, LoopEveryLine}
}

// Breaks says what happens to each client that goes wrong, in words that follow its name.
type Breaks map[Client]string

// Clients lists the clients that go wrong, in the order of [Clients].
func (b Breaks) Clients() []Client {
	var broken []Client
	for _, client := range Clients() {
		if b[client] != "" {
			broken = append(broken, client)
		}
	}
	return broken
}

// String says what happens to each client, with those that fare alike together:
// "openai-python, openai-node: throws; openai-go: drops the event".
func (b Breaks) String() string {
	var effects []string
	clientsByEffect := map[string][]string{}
	for _, client := range b.Clients() {
		effect := b[client]
		if clientsByEffect[effect] == nil {
			effects = append(effects, effect)
		}
		clientsByEffect[effect] = append(clientsByEffect[effect], string(client))
	}
	var groups []string
	for _, effect := range effects {
		groups = append(groups, strings.Join(clientsByEffect[effect], ", ")+": "+effect)
	}
	return strings.Join(groups, "; ")
}

// parseBreaks reads what [Breaks.String] writes.
func parseBreaks(text string) Breaks {
	b := Breaks{}
	var clients []string
	for group := range strings.SplitSeq(text, "; ") {
		names, effect, _ := strings.Cut(group, ": ")
		first, _, _ := strings.Cut(names, ", ")
		namesClients := slices.Contains(Clients(), Client(first))
		if namesClients {
			clients = strings.Split(names, ", ")
		}
		for _, client := range clients {
			if namesClients {
				b[Client(client)] = effect
			} else { // The effect has a semicolon of its own.
				b[Client(client)] += "; " + group
			}
		}
	}
	return b
}

// With returns a copy in which one more client goes wrong or, if the effect is "", does not.
func (b Breaks) With(client Client, effect string) Breaks {
	changed := Breaks{}
	maps.Copy(changed, b)
	changed[client] = effect
	if effect == "" {
		delete(changed, client)
	}
	return changed
}

// And returns the clients that go wrong in either. Where both say how, b is right. Neither is changed.
func (b Breaks) And(other Breaks) Breaks {
	for client, effect := range other {
		if effect != "" && b[client] == "" {
			b = b.With(client, effect)
		}
	}
	return b
}
