package probe

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/provider"
)

// A fallback is a change to the requests that gets an answer from a server which refuses them as they are.
type fallback struct {
	option provider.Option // which the refusal speaks of
	note   string
	apply  func(step) step

	// mayGuess lets it be tried on the control when no refusal names it, as some servers do not say what they dislike.
	mayGuess bool
	// isForOneSchema says that a server which has taken one tool's schema may still refuse another's.
	isForOneSchema bool
}

// fallbacksOf lists the fallbacks of a column, in the order in which they are tried.
func fallbacksOf(column *Column) []*fallback {
	all := []*fallback{
		{
			option: provider.OptionTemperature, mayGuess: true,
			note: "left out temperature 0, which the server refused",
			apply: func(st step) step {
				st.Temperature = nil
				return st
			},
		},
		{
			option: provider.OptionUsage, mayGuess: true,
			note: "did not ask for usage, as the server refused the option",
			apply: func(st step) step {
				st.WantsUsage = false
				return st
			},
		},
		{
			option: provider.OptionStrict, isForOneSchema: true,
			note:  "left out strict on tools, which the server refused",
			apply: step.withoutStrict,
		},
		{
			option: provider.OptionParallel,
			note:   "did not turn parallel calls on, as the server refused the option",
			apply: func(st step) step {
				st.ManyCalls = false
				return st
			},
		},
		{
			option: provider.OptionThinkingBudget,
			note:   "asked for adaptive thinking, as the server refused a budget",
			apply: func(st step) step {
				if st.Reasoning == stream.ReasoningOn {
					st.Reasoning = stream.ReasoningAdaptive
				}
				return st
			},
		},
	}
	for _, s := range provider.ReasoningSwitches(column.Dialect) {
		all = append(all, reasoningOff(provider.Option{s.Off.Name}, func(st step) step { return st.with(s.Off) }))
	}
	all = append(all, reasoningOff(provider.OptionReasoning, func(st step) step {
		st.Reasoning = stream.ReasoningOff
		return st
	}))

	names := column.dialect.Requests.TokenLimitNames
	if len(names) < 2 {
		return all
	}
	return append(all, &fallback{
		option: names[:1], mayGuess: true,
		note: fmt.Sprintf("sent %s, as the server refused %s", names[1], names[0]),
		apply: func(st step) step {
			if st.TokenLimitName == "" {
				st.TokenLimitName = names[1]
			}
			return st
		},
	})
}

// reasoningOff returns a fallback for a model that reasons by default, and then refuses some requests.
func reasoningOff(option provider.Option, turnOff func(step) step) *fallback {
	return &fallback{
		option: option,
		note:   "turned reasoning off outside the scenario reasoning, as the server demanded",
		apply: func(st step) step {
			if st.reasons {
				return st
			}
			return turnOff(st)
		},
	}
}

// chooseFallback returns a fallback that changes a refused request, or nil. One that the refusal names comes first.
func (t *trial) chooseFallback(refused *Reply) *fallback {
	changesNothing := func(f *fallback) bool {
		request, err := t.column.request(f.apply(refused.sent))
		return err != nil || bytes.Equal(request.Body, refused.request.Body)
	}
	useful := slices.DeleteFunc(fallbacksOf(t.column), changesNothing)
	i := slices.IndexFunc(useful, func(f *fallback) bool { return f.option.IsNamedIn(refused.Failure()) })
	if i < 0 && t.scenario.isControl() && refused.sent.Stream && refused.isBadRequest() {
		i = slices.IndexFunc(useful, func(f *fallback) bool { return f.mayGuess })
	}
	if i < 0 {
		return nil
	}
	return useful[i]
}

// adjustments are what a server or its model has turned out to need in every request.
type adjustments struct {
	fallbacks   []*fallback
	extraTokens int // added to each limit, for a model that reasons before it answers
}

// apply returns a step as it is to be sent.
func (a adjustments) apply(st step) step {
	for _, f := range a.fallbacks {
		st = f.apply(st)
	}
	if !st.exactLimit {
		st.TokenLimit += a.extraTokens
	}
	return st
}
