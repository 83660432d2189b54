package stream

import (
	"fmt"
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

var severityNames = [...]string{"", "note", "warning", "error"}

// String gives "note", "warning" or "error", and "" for any other value.
func (s Severity) String() string {
	if s > SeverityError {
		return ""
	}
	return severityNames[s]
}

// MarshalText gives the severity's name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a severity's name.
func (s *Severity) UnmarshalText(name []byte) error {
	i := slices.Index(severityNames[:], string(name))
	if i < 0 {
		return fmt.Errorf("there is no severity %q", name)
	}
	*s = Severity(i)
	return nil
}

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
	ServerOrModel   Blame = "server or model"
)

// A Rule is one kind of fault. Rules are never changed once declared.
type Rule struct {
	ID       string
	Severity Severity // the usual one; a finding may differ
	Blame    Blame
	Needs    Evidence // what must have survived capture for the rule to be checked
	Summary  string   // what is wrong
	Advice   string   // what to do, and why it matters
	Basis    string   // the clause or behaviour that the rule rests on
	Breaks   Breaks   // the clients that usually go wrong; a finding names those of its own dialect

	// ExplainedBy lists the rules that find the cause of this one's fault. A checker that reports
	// such a cause leaves this rule's finding out, unless this one is the graver.
	ExplainedBy []*Rule
}

// String gives the rule's id.
func (r *Rule) String() string {
	if r == nil {
		return ""
	}
	return r.ID
}
