// Package validate reports what is wrong with a stream, whose fault it is, and which clients it breaks.
//
// Make a [Checker] with [New]. Give [Checker.Check] the streams that package inspect has read, or put
// [Checker.Transport] in an HTTP client to check replies as they pass. [Rules] lists all that is checked.
package validate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/schema"
)

// Options choose the rules, and how strictly they are held. The zero value runs them all.
type Options struct {
	Select, Ignore []string      // rule ids, or patterns such as "tool-*"
	Strict         bool          // warnings become errors
	Client         stream.Client // whatever breaks this client becomes an error
	Tools          []byte        // a JSON array of the tools that were declared
}

// A Checker checks streams. It is safe for concurrent use. The zero Checker runs every rule.
type Checker struct {
	options  Options
	disabled map[*stream.Rule]bool
	tools    *stream.Request // holds only the tools of Options.Tools; nil if none were given
	schemas  *schema.Cache   // nil in a zero Checker
}

// New returns a checker, or says which option is wrong.
func New(options Options) (*Checker, error) {
	disabled, err := disabledRules(options)
	if err != nil {
		return nil, err
	}
	if options.Client != "" && !slices.Contains(stream.Clients(), options.Client) {
		return nil, fmt.Errorf("there is no client %q; the clients are %s",
			options.Client, clientNames(stream.Clients()))
	}
	c := &Checker{options: options, disabled: disabled, schemas: new(schema.Cache)}
	if options.Tools == nil {
		return c, nil
	}
	c.tools = dialect.ReadTools(options.Tools)
	if c.tools == nil {
		return nil, errors.New("the tools are not a JSON array of tools with names")
	}
	return c, nil
}

func disabledRules(options Options) (map[*stream.Rule]bool, error) {
	selected, err := matchAll(options.Select)
	if err != nil {
		return nil, err
	}
	ignored, err := matchAll(options.Ignore)
	if err != nil {
		return nil, err
	}
	disabled := map[*stream.Rule]bool{}
	for _, rule := range rulesOf("") {
		// To choose a client is to select the rule that says when it cannot be checked.
		notSelected := len(selected) > 0 && !slices.Contains(selected, rule) && rule != clientUnchecked
		if notSelected || slices.Contains(ignored, rule) {
			disabled[rule] = true
		}
	}
	return disabled, nil
}

// Check returns the findings of a final stream in the order of the input: those that were made
// while it was read, and those that need all of it. The former share their maps and slices with s.Findings.
func (c *Checker) Check(s *stream.Stream) stream.Findings {
	r := newReview(c, s)
	return r.run()
}

// Evidence returns what the checker knows of a stream: what survived capture, and the tools that it was given.
func (c *Checker) Evidence(s *stream.Stream) stream.Evidence {
	var evidence stream.Evidence
	if s != nil {
		evidence = s.Evidence
	}
	if c.tools != nil {
		evidence |= stream.HasTools
	}
	return evidence
}

// Skipped lists the chosen rules that cannot be checked on a stream of a dialect with the given evidence.
func (c *Checker) Skipped(of stream.Dialect, evidence stream.Evidence) []*stream.Rule {
	if d := dialect.Named(of); d != nil && d.Application {
		// A browser's request is not what the model was asked, so having it would check nothing more.
		evidence |= stream.HasRequest | stream.HasTools
	}
	var skipped []*stream.Rule
	for _, rule := range rulesOf(of) {
		if !c.disabled[rule] && !evidence.Has(rule.Needs) {
			skipped = append(skipped, rule)
		}
	}
	return skipped
}

// Rules lists the rules that the options choose, by id.
func (c *Checker) Rules() []*stream.Rule {
	return slices.DeleteFunc(Rules(), func(rule *stream.Rule) bool { return c.disabled[rule] })
}
