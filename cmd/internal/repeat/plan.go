// Package repeat sends requests many times to one or more servers, and says how often each goes wrong.
package repeat

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/cmd/internal/spend"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/provider"
)

// Options are what the user has said of a run. All but Dir count for each target.
type Options struct {
	Repeat      int // how often each request is sent
	Concurrency int
	Budget      spend.Cost
	Dir         string // keeps every capture; if it is "", a temporary folder keeps those that the result names
}

// A Plan is what will be sent where.
type Plan struct {
	Options
	Targets  []*Target
	settings live.Settings
}

// A Target is a server, with the requests as they are written for it.
type Target struct {
	Name     string // as the user gave it, without credentials
	label    string // short enough for a table
	options  inspect.Options
	requests []request
}

type request struct {
	*live.Request
	tokenLimit int // over all its choices; 0 if it has none
	tools      []stream.Tool
}

// NewPlan writes the request of each template for each target, which are the arguments of the configuration.
func NewPlan(options Options, config source.Config, templates []live.Template) (*Plan, error) {
	p := &Plan{Options: options, settings: config.Settings}
	for i, template := range templates {
		config.Template = template
		inputs, err := resolve(&config)
		if err != nil && len(templates) > 1 {
			return nil, fmt.Errorf("request %d: %w", i+1, err)
		}
		if err != nil {
			return nil, err
		}
		for j, in := range inputs {
			if i == 0 {
				p.Targets = append(p.Targets, newTarget(in, &config))
			}
			p.Targets[j].add(in.Request)
		}
	}
	p.makeLabelsUnique()
	return p, nil
}

func resolve(config *source.Config) ([]*source.Input, error) {
	for _, argument := range config.Arguments {
		scheme, rest, _ := strings.Cut(argument, ":")
		_, isProvider := provider.Named(scheme)
		if !strings.HasPrefix(rest, "//") && !isProvider {
			return nil, errors.New("repeats go to a server, so each input must be an http(s) URL or PROVIDER:MODEL; " +
				"a file of requests goes after --requests")
		}
	}
	groups, err := source.Resolve(config)
	if err != nil {
		return nil, err
	}
	inputs := slices.Concat(groups...)
	for _, in := range inputs {
		if in.Request == nil {
			return nil, fmt.Errorf("%s is not a URL or PROVIDER:MODEL", in.Name)
		}
	}
	return inputs, nil
}

func newTarget(in *source.Input, config *source.Config) *Target {
	t := &Target{Name: in.Name, label: in.Request.URL.Host, options: inspect.Options{
		Source:   in.Name,
		Dialect:  config.Options.Dialect,
		Handling: inspect.Handling(config.Options.Handling),
		Provider: config.Options.Provider,
		TextPath: config.Options.TextPath,
	}}
	scheme, _, _ := strings.Cut(in.Name, ":")
	if known, isProvider := provider.Named(scheme); isProvider {
		t.label = in.Name
		t.options.Provider = cmp.Or(t.options.Provider, known.Name)
	}
	return t
}

func (t *Target) add(sent *live.Request) {
	r := request{Request: sent}
	if read := dialect.ReadRequest(sent.URL.String(), sent.Body, t.options.Dialect); read != nil {
		limit := float64(read.TokenLimit) * float64(max(1, read.Choices))
		r.tokenLimit = spend.Tokens(stream.Count{Value: limit})
		r.tools = read.Tools
	}
	t.requests = append(t.requests, r)
}

// makeLabelsUnique gives URLs on one host as much of their paths as tells them apart, and then their positions.
func (p *Plan) makeLabelsUnique() {
	for depth := 1; ; depth++ {
		uses := map[string]int{}
		for _, t := range p.Targets {
			uses[t.label]++
		}
		if len(uses) == len(p.Targets) {
			return
		}
		for i, t := range p.Targets {
			_, address, _ := strings.Cut(t.Name, "://")
			segments := strings.Split(address, "/")
			switch {
			case uses[t.label] == 1:
			case depth < len(segments):
				t.label = strings.Join(segments[:depth+1], "/")
			default:
				t.label += fmt.Sprintf(" (%d)", i+1)
			}
		}
	}
}

func (p *Plan) requests() int { return len(p.Targets[0].requests) }

// Planned returns how many requests go to each target.
func (p *Plan) Planned() int { return p.Repeat * p.requests() }

// Announce says what will be sent, what it may cost, and where the budget will get in the way.
func (p *Plan) Announce() string {
	count, limits := term.Count(p.Planned(), "request")+" planned", p.Budget.AsLimit()
	if len(p.Targets) > 1 {
		count += " for each of " + term.Count(len(p.Targets), "target")
		limits += " for each"
	}
	lines := []string{count, limits}

	maxLimit := 1
	for _, t := range p.Targets {
		for _, r := range t.requests {
			maxLimit = max(maxLimit, r.tokenLimit)
		}
	}
	// A request holds its whole token limit of the budget while it runs.
	covered := p.Budget.Tokens / maxLimit
	if covered < min(p.Concurrency, p.Planned()) {
		lines = append(lines, fmt.Sprintf("--max-tokens covers only %s at once with a token limit of %s; "+
			"raise it to get the full concurrency", term.Count(covered, "request"), term.Number(maxLimit)))
	}
	return strings.Join(lines, "\n")
}

// Commands returns each request of each target once, as a curl command.
func (p *Plan) Commands() []string {
	var commands []string
	for _, t := range p.Targets {
		for _, r := range t.requests {
			commands = append(commands, r.Curl())
		}
	}
	return commands
}

// checkKeys keeps a comparison from being paid for when one of its targets cannot take part.
func (p *Plan) checkKeys() error {
	var missing []error
	for _, t := range p.Targets {
		err := t.requests[0].MissingKey()
		if err != nil {
			missing = append(missing, fmt.Errorf("%s: %w", t.Name, err))
		}
	}
	return errors.Join(missing...)
}
