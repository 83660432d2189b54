// Package script describes a reply that a server is to give, the same in every dialect. Each dialect that can be
// scripted has a [Format], which writes the reply as its own events.
package script

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/internal/payload"
)

// A Format is the server's side of a dialect.
type Format struct {
	// Path ends the path of a request for a reply.
	Path string
	// Habits holds the habits that the dialect can have, each with the providers that are known for it, if any.
	// It has no entry for [Plain].
	Habits map[Habit][]string
	// Write returns the payloads of a reply's events.
	Write func(Reply) []payload.JSON
	// Aside returns the answer at a path that asks for no reply, such as a list of models, or else nil.
	Aside func(path string) payload.JSON
	// RateLimit is the body of a response with the status 429.
	RateLimit payload.JSON
	// WantsReasoning names a provider whose demands say how reasoning must be sent back.
	WantsReasoning string
}

// A Reply is reasoning, then text, then calls. Each list of strings holds the deltas in which a value is sent.
type Reply struct {
	ID    string // of letters and digits; a dialect adds its own prefixes
	Model string

	Reasoning []string
	Signature string // of the reasoning, in a dialect that signs it
	Text      []string
	Calls     []Call

	Habit  Habit
	Ending Ending
	// WantsUsage says that the request asks for usage, in a dialect that reports none otherwise.
	WantsUsage bool
}

// A Call is a tool call.
type Call struct {
	ID              string // of letters and digits; a dialect adds its own prefixes
	Name, Namespace string
	Arguments       []string
}

// A Habit is a way of putting a reply into events which some providers have.
type Habit string

// The habits.
const (
	Plain            Habit = ""                   // as the dialect's maker does
	EmptyIDs         Habit = "empty ids"          // a call's later fragments have an empty id
	NullArguments    Habit = "null arguments"     // some fragments of a call have no arguments
	SeveralCalls     Habit = "several calls"      // all the calls are in one event
	RepeatedIDs      Habit = "repeated ids"       // every fragment of a call has its id
	Interleaved      Habit = "interleaved"        // the calls' fragments alternate
	FinishWithOutput Habit = "finish with output" // the event that finishes has the last delta
	NoChoices        Habit = "no choices"         // the first and the last event have no choice
	NoArguments      Habit = "no arguments"       // a call's arguments are empty, and not {}
	CRLF             Habit = "CRLF"               // lines end in CRLF, which is not the dialect's to write
	Reasons          Habit = "reasons"            // the reply has reasoning, which must be sent back
	KeepAlive        Habit = "keep-alive"         // events that only keep the connection open, if the dialect has any
)

// An Ending is how a reply ends.
type Ending int

// The endings.
const (
	Complete   Ending = iota
	TokenLimit        // the limit is reached in the last call
	Truncated         // nothing follows the last delta of the text
	Failed            // an error follows the last delta of the text
)

// ErrorMessage is that of every error that a script reports.
const ErrorMessage = "a scripted error from ssescope"

// The usage that every reply reports.
const (
	InputTokens  = 120
	OutputTokens = 40
)

// Join returns the value that some deltas add up to.
func Join(deltas []string) string { return strings.Join(deltas, "") }

// A Fragment is one delta of the arguments of a call.
type Fragment struct {
	Call      int // its index among the reply's calls
	Arguments string
	// IsFirst and IsLast say where it stands in its call. A call with no arguments has one empty fragment.
	IsFirst, IsLast bool
}

// Fragments returns those of all the calls, in the order in which they are sent.
func (r Reply) Fragments() []Fragment {
	var inOrder []Fragment
	var rounds [][]Fragment
	for i, call := range r.Calls {
		deltas := call.Arguments
		if len(deltas) == 0 {
			deltas = []string{""}
		}
		for j, delta := range deltas {
			fragment := Fragment{Call: i, Arguments: delta, IsFirst: j == 0, IsLast: j == len(deltas)-1}
			inOrder = append(inOrder, fragment)
			if j == len(rounds) {
				rounds = append(rounds, nil)
			}
			rounds[j] = append(rounds[j], fragment)
		}
	}
	if r.Habit == Interleaved {
		return slices.Concat(rounds...)
	}
	return inOrder
}

// JSON fills in a template. Its strings are quoted, and any other value is formatted as by [fmt.Sprintf].
func JSON(template string, values ...any) payload.JSON {
	for i, value := range values {
		text, isText := value.(string)
		if isText {
			values[i] = payload.Quote(text)
		}
	}
	return fmt.Appendf(nil, template, values...)
}
