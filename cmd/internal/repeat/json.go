package repeat

import (
	"github.com/ssescope/ssescope/cmd/internal/stats"
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
)

type resultJSON struct {
	stats.GroupJSON
	Planned int     `json:"planned"`
	Sent    int     `json:"sent"`
	Retries int     `json:"retries"`
	Stopped *string `json:"stopped"`
	Lag     float64 `json:"client_lag_ms"`

	Answers       int                 `json:"answers"`
	Varied        *stats.RateJSON     `json:"varied_rate"`
	Called        *stats.RateJSON     `json:"tool_call_rate"`
	Valid         *stats.RateJSON     `json:"valid_call_rate"`
	Alike         map[string][]string `json:"indistinguishable_from"`
	Examples      examples            `json:"examples"`
	CaptureFolder string              `json:"captures"`
}

// WriteJSON writes an object for each target of a finished run. Its errors stay with the screen.
func (r *Run) WriteJSON(screen *term.Screen) {
	for _, result := range r.Results {
		object := resultJSON{
			GroupJSON:     result.JSON(stats.By{"source"}),
			Planned:       result.planned,
			Sent:          result.spent.Requests,
			Retries:       result.retries,
			Lag:           view.Tenths(r.lagMilliseconds()),
			Answers:       len(result.answers),
			Varied:        result.varying().JSON(),
			Called:        result.called.JSON(),
			Valid:         result.valid.JSON(),
			Alike:         map[string][]string{},
			Examples:      result.examples,
			CaptureFolder: result.folder,
		}
		if result.stopped != nil {
			object.Stopped = new(result.stopped.Error())
		}
		for _, m := range measures {
			_, alike := m.compare(result, r.Results)
			for _, other := range alike {
				object.Alike[m.id] = append(object.Alike[m.id], other.Name)
			}
		}
		view.JSON(screen, &object)
	}
}
