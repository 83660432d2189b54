package frame

import (
	"slices"
	"time"

	"github.com/ssescope/ssescope/internal/redact"
)

// A LogLine is what a log wrote around an event.
type LogLine struct {
	Fields *Fields // nil if there are none
	Time   LogTime // zero unless the line gives a date and a time
}

// A LogTime is a date and a time as a line gives them. Only that of a stream's first line is ever worked out.
type LogTime struct {
	Year       int16
	Month, Day int8
	Since      time.Duration // the start of that day in UTC
}

// UTC returns the time, which is zero for the zero LogTime.
func (t LogTime) UTC() time.Time {
	if t.Year == 0 {
		return time.Time{}
	}
	return time.Date(int(t.Year), time.Month(t.Month), int(t.Day), 0, 0, 0, 0, time.UTC).Add(t.Since)
}

// A Field is a field of a log record, or a key=value pair of a log line.
type Field struct {
	Name, Value string
}

// Fields are those of one log line. They never change, so that lines with the same fields can share a pointer.
type Fields []Field

// SharedFields finds the fields that all of a stream's log lines have in common. The zero value is ready to use.
type SharedFields struct {
	common Fields
	latest *Fields
	begun  bool
	byName map[string]string // what Map last returned
	mapped int               // how many fields were common then
}

// Add takes the fields of the next line, which may be nil.
func (s *SharedFields) Add(line *Fields) {
	switch {
	case s.begun && line == s.latest:
	case line == nil:
		s.common = nil
	case !s.begun:
		s.common = slices.Clone(*line)
	default:
		s.common = slices.DeleteFunc(s.common, func(field Field) bool { return !slices.Contains(*line, field) })
	}
	s.begun = true
	s.latest = line
}

// Map returns the common fields by name, or nil if there are none. It leaves out those that hold a credential.
func (s *SharedFields) Map() map[string]string {
	if len(s.common) == 0 {
		return nil
	}
	if s.mapped == len(s.common) { // Fields are only ever dropped.
		return s.byName
	}
	byName := make(map[string]string, len(s.common))
	for _, field := range s.common {
		var secrets redact.Secrets
		if secrets.URL(redact.LogField(field.Name, field.Value)) == field.Value {
			byName[field.Name] = field.Value
		}
	}
	s.byName = byName
	s.mapped = len(s.common)
	return byName
}
