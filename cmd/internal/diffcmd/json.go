package diffcmd

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
)

type pairJSON struct {
	Input       string           `json:"input"`
	A           *sideJSON        `json:"a"`
	B           *sideJSON        `json:"b"`
	Verdict     diff.Verdict     `json:"verdict"`
	View        diff.View        `json:"view"`
	Differences []differenceJSON `json:"differences"`
	Notes       []differenceJSON `json:"notes"`
	Caveats     []string         `json:"caveats"`
	Habits      []habitJSON      `json:"habits"`
	Clients     []clientJSON     `json:"clients"`
	Rows        []rowJSON        `json:"rows"`
}

type sideJSON struct {
	Letter string         `json:"letter"`
	Source string         `json:"source"`
	Stream int            `json:"stream"`
	Line   int            `json:"line"`
	ID     *string        `json:"id"`
	Status stream.Status  `json:"status"`
	Timing *stream.Timing `json:"timing"`
}

type differenceJSON struct {
	Field   string         `json:"field"`
	A       jsontext.Value `json:"a"`
	B       jsontext.Value `json:"b"`
	Summary string         `json:"summary"`
}

type habitJSON struct {
	Habit  string           `json:"habit"`
	Values []string         `json:"values"`
	Breaks *string          `json:"breaks"`
	Shares []map[string]int `json:"shares"`
	Seen   []int            `json:"streams"`
}

type rowJSON struct {
	Kind    diff.RowKind `json:"kind"`
	A       []int        `json:"a"`
	B       []int        `json:"b"`
	EventsA []int        `json:"a_events"`
	EventsB []int        `json:"b_events"`
}

// writeJSON writes an object for each pair of the comparison.
func (c Comparison) writeJSON(screen *term.Screen) {
	profiles := c.profiles()
	habits := habitsJSON(diff.Habits(profiles...))
	clients := clientsJSON(profiles)
	for _, s := range c.compared() {
		object := pairJSON{
			Input:       s.Name,
			A:           c.sides[0].json(),
			B:           s.json(),
			Verdict:     s.result.Verdict,
			View:        s.result.View,
			Differences: differencesJSON(s.result.Differences),
			Notes:       differencesJSON(s.result.Notes),
			Caveats:     s.result.Caveats,
			Habits:      habits,
			Clients:     clients,
			Rows:        make([]rowJSON, len(s.result.Rows)),
		}
		for i, row := range s.result.Rows {
			described := &object.Rows[i]
			described.Kind = row.Kind
			described.A, described.EventsA = placesOf(row.A)
			described.B, described.EventsB = placesOf(row.B)
		}
		view.JSON(screen, &object)
	}
}

func (s side) json() *sideJSON {
	t := s.track
	if t == nil {
		return nil
	}
	return &sideJSON{
		Letter: s.Letter,
		Source: t.Source,
		Stream: t.Number,
		Line:   t.Line,
		ID:     view.OrNull(t.ID),
		Status: t.Status,
		Timing: t.Timing,
	}
}

func placesOf(chunks []*diff.Chunk) (lines, events []int) {
	for _, chunk := range chunks {
		lines = append(lines, chunk.Line)
		events = append(events, chunk.Number)
	}
	return lines, events
}

func differencesJSON(differences []diff.Difference) []differenceJSON {
	var objects []differenceJSON
	for _, d := range differences {
		object := differenceJSON{Field: d.Field, A: jsontext.Value(d.A), B: jsontext.Value(d.B), Summary: d.Summary}
		objects = append(objects, object)
	}
	return objects
}

func habitsJSON(habits []diff.Habit) []habitJSON {
	var objects []habitJSON
	for _, habit := range habits {
		object := habitJSON{Habit: habit.Name, Breaks: view.OrNull(habit.Breaks)}
		for _, column := range habit.Columns {
			shares := map[string]int{}
			for _, value := range column.Values {
				shares[value.Text] = value.Streams
			}
			object.Values = append(object.Values, column.String())
			object.Shares = append(object.Shares, shares)
			object.Seen = append(object.Seen, column.Streams)
		}
		objects = append(objects, object)
	}
	return objects
}

// clientJSON has an element for each input in each list.
type clientJSON struct {
	Client  stream.Client `json:"client"`
	Checked []int         `json:"checked"`
	Failed  []int         `json:"failed"`
	Rules   [][]string    `json:"rules"`
}

func clientsJSON(profiles []*diff.Profile) []clientJSON {
	var objects []clientJSON
	for _, row := range clientRows(profiles) {
		object := clientJSON{Client: row.client}
		for _, result := range row.results {
			object.Checked = append(object.Checked, result.Checked)
			object.Failed = append(object.Failed, result.Failed)
			var ids []string
			for _, count := range result.Findings {
				ids = append(ids, count.Rule.ID)
			}
			object.Rules = append(object.Rules, ids)
		}
		objects = append(objects, object)
	}
	return objects
}

type surveyJSON struct {
	Inputs   []inputJSON   `json:"inputs"`
	Verdict  string        `json:"verdict"`
	View     diff.View     `json:"view"`
	Habits   []habitJSON   `json:"habits"`
	Findings []findingJSON `json:"findings"`
	Clients  []clientJSON  `json:"clients"`
}

type inputJSON struct {
	Letter  string `json:"letter"`
	Input   string `json:"input"`
	Streams int    `json:"streams"`
}

type findingJSON struct {
	Rule     string          `json:"rule"`
	Severity stream.Severity `json:"severity"`
	Streams  []int           `json:"streams"`
}

// writeJSON writes the survey as one object.
func (s *Survey) writeJSON(screen *term.Screen) {
	object := surveyJSON{Verdict: "same-habits", View: diff.ViewProviders, Habits: habitsJSON(s.habits)}
	object.Clients = clientsJSON(s.profiles)
	if s.differs() {
		object.Verdict = string(diff.Different)
	}
	for i, input := range s.inputs {
		described := inputJSON{Letter: input.Letter, Input: input.Name, Streams: s.profiles[i].Streams}
		object.Inputs = append(object.Inputs, described)
	}
	for _, f := range findingsOf(s.profiles) {
		described := findingJSON{Rule: f.rule.ID, Severity: f.severity}
		for _, count := range f.counts {
			described.Streams = append(described.Streams, count.Streams)
		}
		object.Findings = append(object.Findings, described)
	}
	view.JSON(screen, &object)
}
