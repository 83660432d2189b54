package describe

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/internal/excerpt"
)

// logFields describes the log fields of a stream. Ids come first, as they lead back to the request.
func logFields(fields map[string]string, all bool) view.Text {
	const maxShown, maxValue = 6, 80
	if len(fields) == 0 {
		return nil
	}

	var ids, others []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		pair := excerpt.Shorten(name, maxValue) + "=" + excerpt.Shorten(fields[name], maxValue)
		if strings.HasSuffix(strings.ToLower(name), "id") {
			ids = append(ids, pair)
		} else {
			others = append(others, pair)
		}
	}
	pairs := append(ids, others...)
	if len(pairs) <= maxShown || all {
		return view.Data(strings.Join(pairs, " "))
	}
	more := fmt.Sprintf(" and %d more in --format json", len(pairs)-maxShown)
	return view.Concat(view.Data(strings.Join(pairs[:maxShown], " ")), view.Words(more).In(view.Faint))
}
