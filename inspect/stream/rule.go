package stream

import (
	"cmp"
	"maps"
	"slices"
)

// Severity says how much a finding matters.
type Severity uint8

// The severities, least first.
const (
	SeverityNote    Severity = iota + 1 // legal, but it trips some clients
	SeverityWarning                     // it departs from the protocol or looks wrong
	SeverityError                       // the answer is incomplete, or a conforming client throws or gets wrong data
)

func (s Severity) String() string { return [...]string{"", "note", "warning", "error"}[s] }

// MarshalText gives the severity's name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Blame says whose fault a finding is.
type Blame string

// The parties. "Server" includes any gateway in front of it.
const (
	Server          Blame = "server"
	Model           Blame = "model"
	Proxy           Blame = "proxy"
	Caller          Blame = "client"
	Capture         Blame = "capture"
	ServerOrCapture Blame = "server or capture"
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

	LoopFirstChoice Client = "loop-first-choice" // reads choices[0] of every chunk
	LoopFirstCall   Client = "loop-first-call"   // reads only tool_calls[0]
	LoopLatestCall  Client = "loop-latest-call"  // appends arguments to the latest call
	LoopAssignID    Client = "loop-assign-id"    // assigns a call's id whenever the member is there
	LoopConcatID    Client = "loop-concat-id"    // concatenates a call's ids
	LoopEveryLine   Client = "loop-every-line"   // takes each line for "data: " and JSON
)

// Clients lists every client, libraries first.
func Clients() []Client {
	return []Client{Python, Node, Go, AISDK, LangChain,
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

// With returns a copy in which one more client goes wrong or, if how is "", does not.
func (b Breaks) With(client Client, how string) Breaks {
	changed := Breaks{}
	maps.Copy(changed, b)
	changed[client] = how
	return changed
}

// A Rule is one kind of fault. Rules are never changed once declared.
type Rule struct {
	ID       string
	Severity Severity // the usual one; a finding may differ
	Blame    Blame
	Needs    Evidence
	Summary  string // what is wrong
	Advice   string // why it matters and what to do
	Basis    string // the clause or behaviour that the rule rests on
	Breaks   Breaks // clients of the openai-chat dialect
}

// A Finding is a fault at a place. Its texts may quote the stream, and are not escaped.
type Finding struct {
	Position
	Rule     *Rule
	Severity Severity
	Blame    Blame
	Message  string
	Repair   string // how the reader went on, if not by the plain reading
	Breaks   Breaks
	Count    int // repeats in one stream fold into the first
	Excerpt  Excerpt
}

// At returns a finding of the rule, with the rule's defaults.
func (r *Rule) At(where Position, message string) Finding {
	return Finding{Position: where, Rule: r, Severity: r.Severity, Blame: r.Blame, Breaks: r.Breaks, Count: 1, Message: message}
}

// Findings are those of one stream, with at most one for each rule.
type Findings []Finding

// Of returns the finding of a rule, or nil.
func (list Findings) Of(rule *Rule) *Finding {
	for i := range list {
		if list[i].Rule == rule {
			return &list[i]
		}
	}
	return nil
}

// Add appends a finding, or counts it as a repeat.
func (list *Findings) Add(f Finding) {
	if first := list.Of(f.Rule); first != nil {
		first.Count += f.Count
	} else {
		*list = append(*list, f)
	}
}

// Sort puts the findings in the order of the input.
func (list Findings) Sort() {
	slices.SortStableFunc(list, func(a, b Finding) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
}
