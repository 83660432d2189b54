package rulescmd

import (
	"cmp"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/clientprobe"
	"github.com/ssescope/ssescope/cmd/internal/probe"
	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

// All lists, by id, every rule that a command can print: those of validate, and those that only a command raises.
func All() []*stream.Rule {
	rules := slices.Concat(validate.Rules(), probe.Rules(), clientprobe.Rules(), []*stream.Rule{source.Unreadable})
	slices.SortFunc(rules, func(a, b *stream.Rule) int { return cmp.Compare(a.ID, b.ID) })
	return rules
}
