// Package clientprobe says whether a client reads streams right. It is the server, and runs the client's command
// once for each scenario.
//
// The client needs no change, since what it understood shows in what it sends back, in what it prints and in its
// exit status. Each is held against what the same client does in the control.
package clientprobe

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ssescope/ssescope/cmd/internal/child"
	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/cmd/internal/serve"
	"github.com/ssescope/ssescope/cmd/internal/spend"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/script"
)

// Without a time limit from the user, the control gets controlTime. Each other run gets spareTime, for the pauses of
// a client that retries, and some times what the control took.
const (
	controlTime  = time.Minute
	spareTime    = 15 * time.Second
	timesControl = 3
)

// Config says what to test.
type Config struct {
	probe.Policy
	Command   []string
	Scenarios []*probe.Scenario // some of [Scenarios], to report. The control is always run
	Tool      string            // the client's own tool to call, or "" for a made-up one
	Variables []string          // further ones that are to hold the server's URL
	TimeLimit time.Duration     // for each run; 0 to go by the control
	Dir       string            // where to keep captures and output; "" for nowhere

	// OnProgress is called before each run. It may be nil.
	OnProgress func(*probe.Report)
}

// Meanings explains the outcomes of a client in a few words each.
func Meanings() map[probe.Outcome]string {
	return map[probe.Outcome]string{
		probe.Fault:         "the client is wrong",
		probe.Untested:      "the client did not show what it understood",
		probe.NotApplicable: "the client's dialect or request rules the scenario out",
		probe.Pass:          "the client showed that it read the reply right",
	}
}

// A prober is one probe of a command.
type prober struct {
	Config
	ctx    context.Context
	report *probe.Report
	column *probe.Column

	plain      *run           // the control
	deliberate []*stream.Rule // see dropDeliberate
}

// Run probes a command. If ctx ends, what is left is untested.
func Run(ctx context.Context, config Config) (*probe.Report, error) {
	err := spend.MakeFolder(config.Dir)
	if err != nil {
		return nil, err
	}
	p := newProber(ctx, config)
	p.plain, err = p.run(control, p.Tool, control.Name)
	if err != nil {
		return nil, err
	}
	if p.plain.opening != nil {
		p.column.Dialect = p.plain.opening.dialect.Name
	}
	controlVerdict := p.plain.judgeControl()
	if controlVerdict.outcome != probe.Pass {
		p.column.Stopped = "the other scenarios tell nothing until the client passes plain"
		p.report.Scenarios = withControl(p.Scenarios)
	}
	if controlVerdict.outcome == probe.Fault {
		p.column.Shortfall = "plain failed"
	}

	for _, chosen := range p.report.Scenarios {
		s := scenarioOf(chosen)
		r, v := p.plain, controlVerdict
		if s != control {
			r, v, err = p.test(s)
		}
		if err != nil {
			return nil, err
		}
		if ctx.Err() != nil {
			p.report.Interrupted = true
			p.column.Stopped = "the run was interrupted"
			v = untested("%s", p.column.Stopped)
		}
		p.column.Add(p.result(s, r, v), p.Policy)
	}
	p.report.Conclusion = view.Words(p.conclusion())
	return p.report, nil
}

func newProber(ctx context.Context, config Config) *prober {
	const maxNameBytes = 120
	name := new(redact.Secrets).Text(strings.Join(strings.Fields(strings.Join(config.Command, " ")), " "))
	target := &probe.Target{Name: excerpt.Shorten(name, maxNameBytes)}
	column := &probe.Column{Target: target}
	report := &probe.Report{
		Targets:    []*probe.Target{target},
		Scenarios:  config.Scenarios,
		Columns:    []*probe.Column{column},
		Meanings:   Meanings(),
		ByScenario: true,
	}
	return &prober{Config: config, ctx: ctx, report: report, column: column}
}

func withControl(chosen []*probe.Scenario) []*probe.Scenario {
	if slices.Contains(chosen, &control.Scenario) {
		return chosen
	}
	return slices.Concat([]*probe.Scenario{&control.Scenario}, chosen)
}

// test runs and judges a scenario other than the control. The run is nil if it could tell nothing.
func (p *prober) test(s *scenario) (*run, verdict, error) {
	if p.column.Stopped != "" {
		return nil, untested("%s", p.column.Stopped), nil
	}
	d := p.plain.opening.dialect
	if !s.existsIn(d.Script) {
		return nil, verdict{outcome: probe.NotApplicable, summary: string(d.Name) + " has nothing like it"}, nil
	}
	if s.needsTwoCalls() && p.plain.opening.request.OneCall {
		return nil, verdict{outcome: probe.NotApplicable, summary: "the client turns parallel calls off"}, nil
	}
	reason := p.plain.whyUntestable(s)
	if reason != "" {
		return nil, untested("%s", reason), nil
	}

	// A client may rightly fail on a call that lacks arguments which its tool requires. So the made-up tool is called
	// instead, with a control of its own.
	plain := p.plain
	if s.habit == script.NoArguments && p.toolNeedsArguments() {
		var err error
		plain, err = p.run(control, "", s.Name+"-control")
		if err != nil {
			return nil, verdict{}, err
		}
		if plain.judgeControl().outcome != probe.Pass || plain.whyUntestable(s) != "" {
			return nil, untested("%s takes arguments, and the client cannot answer a made-up tool; "+
				"give --tool one that takes none", p.Tool), nil
		}
	}
	r, err := p.run(s, plain.tool, s.Name)
	if err != nil {
		return nil, verdict{}, err
	}
	return r, r.judge(plain), nil
}

func (p *prober) toolNeedsArguments() bool {
	return p.Tool != "" && hasArguments(p.plain.opening.reply.Calls[0])
}

// run runs the command against a server of its own, so that no late request of one run reaches the next.
// The name is that of its files.
func (p *prober) run(s *scenario, tool, name string) (*run, error) {
	p.column.Activity = name
	if p.OnProgress != nil {
		p.OnProgress(p.report)
	}
	handler := &server{scenario: s, tool: tool, usesTools: p.Tool != ""}
	timeLimit := controlTime
	if p.plain != nil {
		handler.usesTools = p.plain.usesTools()
		handler.knownSide = p.plain.otherOpenings()
		timeLimit = spareTime + timesControl*p.plain.took
	}
	if p.Dir != "" {
		handler.folder = filepath.Join(p.Dir, name)
	}
	err := spend.MakeFolder(handler.folder)
	if err != nil {
		return nil, err
	}
	listener, err := serve.Listen("127.0.0.1:0", nil)
	if err != nil {
		return nil, err
	}
	serving, stop := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- listener.Serve(serving, handler) }()

	command := child.Command(p.Command, listener.URL(), environment(listener.URL(), p.Variables))
	ended, runErr := runProcess(p.ctx, command, cmp.Or(p.TimeLimit, timeLimit))
	stop()
	serveErr := <-served
	exchanges, saveErr := handler.finish()
	err = errors.Join(runErr, serveErr, saveErr)
	if err != nil {
		return nil, err
	}
	r, err := newRun(handler, ended, exchanges)
	if err != nil {
		return nil, err
	}
	p.dropDeliberate(r)
	if p.Dir != "" {
		err = os.WriteFile(r.folder+".txt", []byte(r.secrets().Text(r.stdout+r.stderr)), 0o600)
	}
	return r, err
}

// dropDeliberate drops the findings of the rules that the user ignores and that the control breaks. They are the
// client's own way, such as editing the text, and each scenario can still be judged by all else.
func (p *prober) dropDeliberate(r *run) {
	for _, f := range r.findings {
		if r.scenario == control && p.Ignores(f.Rule) {
			p.deliberate = append(p.deliberate, f.Rule)
		}
	}
	r.findings = slices.DeleteFunc(r.findings, func(f stream.Finding) bool {
		return slices.Contains(p.deliberate, f.Rule)
	})
}

// result gives each fault what a user needs to mend it.
func (p *prober) result(s *scenario, r *run, v verdict) *probe.Result {
	if v.outcome != probe.Fault {
		return &probe.Result{Scenario: &s.Scenario, Outcome: v.outcome, Summary: v.summary}
	}
	evidence := probe.Evidence{
		Command: "ssescope replay --scenario " + s.Name,
		Capture: r.folder,
		Stream:  r.stream,
		Events:  r.events,
	}
	if r.tool != "" {
		evidence.Command += " --tool " + r.tool
	}
	var details view.Rows
	providers := strings.Join(s.seenAt(r.opening.dialect.Script), ", ")
	details.Add("seen at", view.Words(words.Join(" ", providers, s.alsoSeen)))
	details.Add("advice", view.Words(s.advice))
	evidence.Details = details.Rows

	// The findings give the outcome, unless they are ignored.
	result := &probe.Result{Scenario: &s.Scenario}
	for _, f := range v.faults {
		f.Position = stream.Position{} // it is in no file
		f.Related = nil
		result.Findings = append(result.Findings, &probe.Finding{Finding: f, Evidence: evidence, Outcome: probe.Fault})
	}
	return result
}

// conclusion says where the client breaks, such as "breaks on Qwen (empty-ids) and Kimi (reasoning)", or returns "".
func (p *prober) conclusion() string {
	var places []string
	scenariosAt := map[string][]string{}
	for _, result := range p.column.Results {
		if result.Outcome != probe.Fault {
			continue
		}
		place := scenarioOf(result.Scenario).seenAt(p.plain.opening.dialect.Script)[0]
		if scenariosAt[place] == nil {
			places = append(places, place)
		}
		scenariosAt[place] = append(scenariosAt[place], result.Scenario.Name)
	}
	if len(places) == 0 {
		return ""
	}
	for i, place := range places {
		places[i] += " (" + strings.Join(scenariosAt[place], ", ") + ")"
	}
	return "breaks on " + words.List(places...)
}
