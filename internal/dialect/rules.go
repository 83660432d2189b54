package dialect

import (
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/frame"
)

// Rules lists the rules that are checked while a stream of a dialect is read, or of any dialect if it is "".
// Package validate has the rest.
func Rules(of stream.Dialect) []*stream.Rule {
	rules := slices.Concat(frame.Rules(), assemble.Rules(), []*stream.Rule{assemble.StreamMissing})
	for _, d := range all {
		if of == "" || of == d.Name {
			rules = append(rules, d.Rules...)
		}
	}
	return rules
}
