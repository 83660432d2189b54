// Package validate reports what is wrong with a stream, whose fault it is, and
// which clients it breaks. It has the catalogue of all rules, and checks those
// that need only the rebuilt stream; package inspect checks the rest as it reads.
package validate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
)

// Options choose the rules, and how hard they are held. The zero value runs them all.
type Options struct {
	Select, Ignore []string      // rule ids, or patterns such as "tool-*"
	Strict         bool          // warnings become errors
	Client         stream.Client // whatever breaks this client becomes an error
	Tools          []byte        // a JSON array of the tools that were declared
}

// A Checker checks streams. It is safe for concurrent use.
type Checker struct {
	options Options
	off     map[*stream.Rule]bool
	tools   *request
	schemas schemaCache
}

// New returns a checker, or says which option is wrong.
func New(options Options) (*Checker, error) {
	c := &Checker{options: options, off: map[*stream.Rule]bool{}}
	selected, err := matchAll(options.Select)
	if err != nil {
		return nil, err
	}
	ignored, err := matchAll(options.Ignore)
	if err != nil {
		return nil, err
	}
	for _, rule := range rulesOf("") {
		if slices.Contains(ignored, rule) || len(selected) > 0 && !slices.Contains(selected, rule) {
			c.off[rule] = true
		}
	}
	if options.Client != "" && !slices.Contains(stream.Clients(), options.Client) {
		return nil, fmt.Errorf("there is no client %q; the clients are %s", options.Client, stream.Clients())
	}
	if options.Tools != nil {
		v := payload.JSON(options.Tools).Value()
		c.tools = new(request)
		if c.tools.addTools(v.Get("tools").Or(v)); len(c.tools.tools) == 0 {
			return nil, errors.New("the tools are not a JSON array of tools with names")
		}
	}
	return c, nil
}

// Check returns the findings of a final stream, in the order of the input.
func (c *Checker) Check(s *stream.Stream) stream.Findings {
	r := review{Stream: s, checker: c, found: slices.Clone(s.Findings)}
	if !s.Refused() {
		r.request = c.requestOf(s)
		for _, choice := range s.Choices {
			r.checkText(choice)
			r.checkCalls(choice)
			r.checkFinish(choice)
		}
		r.checkUsage()
		r.checkRequest()
		r.checkHTTP()
		r.checkTiming()
	}

	found := slices.DeleteFunc(r.found, func(f stream.Finding) bool { return c.off[f.Rule] })
	for i := range found {
		if f := &found[i]; c.options.Strict && f.Severity == stream.SeverityWarning || f.Breaks[c.options.Client] != "" {
			f.Severity = stream.SeverityError
		}
	}
	found.Sort()
	return found
}

// Evidence returns what the checker knows of a stream: what survived capture, and the tools that it was given.
func (c *Checker) Evidence(s *stream.Stream) stream.Evidence {
	if c.tools != nil {
		return s.Evidence | stream.HasTools
	}
	return s.Evidence
}

// Skipped lists the chosen rules that cannot be checked on a stream of a dialect with the given evidence.
func (c *Checker) Skipped(dialect stream.Dialect, evidence stream.Evidence) []*stream.Rule {
	return slices.DeleteFunc(rulesOf(dialect), func(rule *stream.Rule) bool { return c.off[rule] || evidence.Has(rule.Needs) })
}

// A review is the checking of one stream.
type review struct {
	*stream.Stream
	checker *Checker
	request *request // nil if neither it nor its tools are known
	found   stream.Findings
}

func (r *review) flag(rule *stream.Rule, where stream.Position, message string) {
	r.add(rule.At(where, message))
}

func (r *review) add(f stream.Finding) {
	if r.Dialect != stream.OpenAIChat || r.Whole && f.Rule != notStreamed { // the clients are those that asked for a chat stream
		f.Breaks = nil
	}
	if r.checker.Evidence(r.Stream).Has(f.Rule.Needs) {
		r.found.Add(redact.Secrets(r.Exchange.Secrets).Finding(f))
	}
}

// has reports whether one of the rules has a finding, which a second would only repeat.
func (r *review) has(ids ...string) bool {
	return slices.ContainsFunc(r.found, func(f stream.Finding) bool { return slices.Contains(ids, f.Rule.ID) })
}

func (r *review) end() stream.Position { return stream.Position{Line: max(1, r.LastLine), Column: 1} }
