package stats

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/internal/excerpt"
)

const (
	// MaxNames bounds a tally. Further names are counted together as [Other].
	MaxNames = 1000
	// Other stands for the names past [MaxNames].
	Other = "(other)"

	maxNameBytes = 200
)

// A Tally counts by name.
type Tally map[string]int

// Add counts a name n times.
func (t Tally) Add(name string, n int) {
	name = excerpt.Shorten(name, maxNameBytes)
	_, isKnown := t[name]
	if !isKnown && len(t) >= MaxNames {
		name = Other
	}
	t[name] += n
}

// Ranked lists the names, commonest first.
func (t Tally) Ranked() []string {
	return slices.SortedFunc(maps.Keys(t), func(a, b string) int {
		return cmp.Or(cmp.Compare(t[b], t[a]), cmp.Compare(a, b))
	})
}

// Describe writes at most so many of the commonest names with their counts: "3 stop, 1 length".
func (t Tally) Describe(limit int) string {
	var items []string
	for _, name := range t.Ranked()[:min(limit, len(t))] {
		items = append(items, term.Number(t[name])+" "+name)
	}
	if len(t) > limit {
		items = append(items, "and "+term.Number(len(t)-limit)+" more")
	}
	return strings.Join(items, ", ")
}
