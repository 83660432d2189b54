package describe

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// Fields describes the log fields of a stream. Ids come first, as they lead back to the request.
func Fields(fields map[string]string) view.Text {
	const mostShown, longestValue = 6, 80
	if len(fields) == 0 {
		return nil
	}

	var ids, others []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		pair := excerpt.Shorten(name, longestValue) + "=" + excerpt.Shorten(fields[name], longestValue)
		if strings.HasSuffix(strings.ToLower(name), "id") {
			ids = append(ids, pair)
		} else {
			others = append(others, pair)
		}
	}
	pairs := append(ids, others...)
	if len(pairs) <= mostShown {
		return view.Data(strings.Join(pairs, " "))
	}
	more := fmt.Sprintf(" and %d more in --format json", len(pairs)-mostShown)
	return view.Concat(view.Data(strings.Join(pairs[:mostShown], " ")), view.Words(more).In(view.Faint))
}
