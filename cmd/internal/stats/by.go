package stats

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// By says what streams are grouped by: one of [Groupings], or "" for one group of all. It is a flag's value.
type By string

// ByHour groups streams by the hour in which they began, in UTC.
const ByHour By = "hour"

const fieldPrefix = "field:"

// Unknown is the key of the streams that lack what they are grouped by.
const Unknown = "unknown"

// Groupings lists the values of [By]. The last is followed by the name of a log's field.
func Groupings() []string {
	return []string{"provider", "model", "dialect", "source", string(ByHour), fieldPrefix}
}

func (by *By) String() string { return string(*by) }

// Type names the value in the help.
func (by *By) Type() string { return "KEY" }

// Set takes the text of a flag.
func (by *By) Set(text string) error {
	isValid := slices.Contains(Groupings(), text) || strings.HasPrefix(text, fieldPrefix)
	if !isValid || text == fieldPrefix {
		return errors.New("it must be one of " + strings.Join(Groupings(), ", ") + "NAME")
	}
	*by = By(text)
	return nil
}

// Field returns the name of the log's field, if streams are grouped by one.
func (by By) Field() (name string, isField bool) { return strings.CutPrefix(string(by), fieldPrefix) }

func (by By) keyOf(s *stream.Stream) string {
	var key string
	switch by {
	case "":
		key = "all"
	case "provider":
		key = s.Provider
	case "model":
		key = s.Model
	case "dialect":
		key = string(s.Dialect)
	case "source":
		key = s.Source
	case ByHour:
		key = hourOf(s)
	default:
		name, _ := by.Field()
		key = s.Fields[name]
	}
	return cmp.Or(key, Unknown)
}

// hourOf goes by the log's clock, or else by the server's. Its keys sort in order of time.
func hourOf(s *stream.Stream) string {
	began := s.LoggedAt
	if began.IsZero() {
		began = parseCreated(s.Created.Value())
	}
	if began.IsZero() {
		return ""
	}
	return began.UTC().Format("2006-01-02T15:00Z")
}

// parseCreated reads the time that a server gives its reply. It is zero if there is none.
func parseCreated(created payload.Value) time.Time {
	// Some servers count milliseconds. In seconds, this would be the year 5138.
	const minMilliseconds = 1e11
	number, isNumber := created.Float()
	switch {
	case isNumber && number >= minMilliseconds:
		return time.UnixMilli(int64(number))
	case isNumber && number > 0:
		return time.Unix(int64(number), 0)
	}
	parsed, err := time.Parse(time.RFC3339, created.Str())
	if err != nil {
		return time.Time{}
	}
	return parsed
}
