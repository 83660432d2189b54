package baseline

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/inspect/stream"
)

// version is that of the stored format. A file of any earlier version must always open.
const version = 1

type file struct {
	Version  int     `json:"ssescope_baseline"`
	Accepted []Entry `json:"accepted"`
}

// An Entry accepts the findings of one rule in one input.
type Entry struct {
	// Source is a file's path from the baseline's folder, with forward slashes, or the name of any other input.
	Source   string `json:"source"`
	Rule     string `json:"rule"`
	Severity string `json:"severity"` // the most severe that is accepted: "warning" or "error"
	Streams  int    `json:"streams"`  // how many of the input's streams may have the finding
}

func (e Entry) acceptsErrors() bool { return e.Severity == stream.SeverityError.String() }

func decode(text []byte) ([]Entry, error) {
	// The version is read by itself first, as the rest may have another shape in a later one.
	var head struct {
		Version int `json:"ssescope_baseline"`
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if json.Unmarshal(text, &head) != nil || head.Version < 1 {
		return nil, errors.New("it is not a baseline of ssescope, or a merge has left it broken")
	}
	if head.Version > version {
		return nil, fmt.Errorf("it is a baseline of version %d, and this ssescope reads up to %d; upgrade ssescope",
			head.Version, version)
	}

	const shape = `needs "source", "rule", a "severity" of "warning" or "error", and a number of "streams" from 1`
	var f file
	if json.Unmarshal(text, &f) != nil {
		return nil, errors.New(`"accepted" must be a list, of which each entry ` + shape)
	}
	for i, e := range f.Accepted {
		hasSeverity := e.acceptsErrors() || e.Severity == stream.SeverityWarning.String()
		if e.Source == "" || e.Rule == "" || !hasSeverity || e.Streams < 1 {
			return nil, fmt.Errorf("entry %d %s", i+1, shape)
		}
	}
	return f.Accepted, nil
}

// encode writes the entries in order and one to a line, so that a change to the file is easy to review.
func encode(entries []Entry) ([]byte, error) {
	sortEntries(entries)
	text := fmt.Appendf(nil, "{\n  \"ssescope_baseline\": %d,\n  \"accepted\": [", version)
	for i, e := range entries {
		line, err := json.Marshal(e, jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
		if err != nil {
			return nil, fmt.Errorf("the name %q cannot be stored, as it is not UTF-8", e.Source)
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = fmt.Appendf(text, "\n    %s", line)
	}
	return append(text, "\n  ]\n}\n"...), nil
}

func sortEntries(entries []Entry) {
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Rule, b.Rule))
	})
}
