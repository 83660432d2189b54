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
	// MostNames bounds a tally. Further names are counted together as [Other].
	MostNames = 1000
	// Other stands for the names past [MostNames].
	Other = "(other)"

	longestName = 200 // bytes
)

// A Tally counts by name.
type Tally map[string]int

// Add counts a name n times.
func (t Tally) Add(name string, n int) { t[boundedKey(t, name, MostNames)] += n }

// boundedKey returns the key under which a table of at most so many keys keeps a name.
func boundedKey[Value any](table map[string]Value, name string, most int) string {
	name = excerpt.Shorten(name, longestName)
	_, isKnown := table[name]
	if !isKnown && len(table) >= most {
		return Other
	}
	return name
}

// Merge adds the counts of another tally.
func (t Tally) Merge(other Tally) {
	for _, name := range other.Ranked() {
		t.Add(name, other[name])
	}
}

// Ranked lists the names, commonest first.
func (t Tally) Ranked() []string {
	return slices.SortedFunc(maps.Keys(t), func(a, b string) int {
		return cmp.Or(cmp.Compare(t[b], t[a]), cmp.Compare(a, b))
	})
}

// Describe writes at most so many of the commonest names with their counts: "3 stop, 1 length".
func (t Tally) Describe(most int) string {
	var items []string
	for _, name := range t.Ranked()[:min(most, len(t))] {
		items = append(items, term.Number(t[name])+" "+name)
	}
	if len(t) > most {
		items = append(items, "and "+term.Number(len(t)-most)+" more")
	}
	return strings.Join(items, ", ")
}
