package probe

import (
	"fmt"
	"strings"

	"github.com/ssescope/ssescope/internal/request"
)

// concessions are the changes to every request that a server or its model has turned out to need.
type concessions struct {
	noTemperature bool
	noUsageOption bool
	noStrict      bool
	noManyCalls   bool
	limitName     string // another name for the token limit
	extraTokens   int    // added to each limit, for a model that reasons before it answers
}

// apply returns a step as it is to be sent.
func (c concessions) apply(st step) step {
	if c.noTemperature {
		st.Temperature = nil
	}
	if c.noUsageOption {
		st.WantsUsage = false
	}
	if c.noManyCalls {
		st.ManyCalls = false
	}
	if c.noStrict {
		st.Tools = withoutStrict(st.Tools)
	}
	if st.TokenLimitName == "" {
		st.TokenLimitName = c.limitName
	}
	if !st.exactLimit {
		st.TokenLimit += c.extraTokens
	}
	return st
}

// A concession is one option that the probe can do without.
type concession struct {
	names []string // by which a refusal may call the option
	note  string
	make  func(*concessions)
}

// available lists the concessions that would change a step, which has had those of c applied.
func (c concessions) available(sent step, format *request.Format) []concession {
	var all []concession
	if sent.Temperature != nil {
		all = append(all, concession{
			names: []string{"temperature"},
			note:  "left out temperature 0, which the server refused",
			make:  func(c *concessions) { c.noTemperature = true },
		})
	}
	if sent.WantsUsage && format.AskForUsage != nil {
		all = append(all, concession{
			names: []string{"stream_options", "include_usage"},
			note:  "did not ask for usage, as the server refused the option",
			make:  func(c *concessions) { c.noUsageOption = true },
		})
	}
	if sent.hasStrictTools() {
		all = append(all, concession{
			names: []string{"strict"},
			note:  "left out strict on tools, which the server refused",
			make:  func(c *concessions) { c.noStrict = true },
		})
	}
	if sent.ManyCalls {
		all = append(all, concession{
			names: []string{"parallel"},
			note:  "did not turn parallel calls on, as the server refused the option",
			make:  func(c *concessions) { c.noManyCalls = true },
		})
	}
	names := format.TokenLimitNames
	if sent.TokenLimitName == "" && len(names) > 1 {
		all = append(all, concession{
			names: names[:1],
			note:  fmt.Sprintf("sent %s, as the server refused %s", names[1], names[0]),
			make:  func(c *concessions) { c.limitName = names[1] },
		})
	}
	return all
}

// chooseConcession returns the concession that a refusal names. If it names none and mayGuess is set,
// it returns the first, since some servers do not say what they dislike.
func chooseConcession(available []concession, refusal string, mayGuess bool) (concession, bool) {
	for _, c := range available {
		for _, name := range c.names {
			if strings.Contains(strings.ToLower(refusal), name) {
				return c, true
			}
		}
	}
	if mayGuess && len(available) > 0 {
		return available[0], true
	}
	return concession{}, false
}
