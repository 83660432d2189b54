package stats

import (
	"errors"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// startOf returns when a stream began by the clock of its log, its recorder or its server. It is zero if none says.
func startOf(s *stream.Stream) time.Time {
	switch {
	case !s.LoggedAt.IsZero():
		return s.LoggedAt
	case !s.Exchange.Started.IsZero():
		return s.Exchange.Started
	default:
		return parseCreated(s.Created.Value())
	}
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

// A Window selects streams by the time at which they began. It includes Since, and excludes Until.
type Window struct{ Since, Until Bound }

// IsSet reports whether the window has a bound.
func (w Window) IsSet() bool { return w.Since.isSet() || w.Until.isSet() }

// Check refuses a window that can hold nothing.
func (w Window) Check() error {
	areComparable := w.Since.isSet() && w.Until.isSet() && w.Since.isTimeOfDay == w.Until.isTimeOfDay
	if areComparable && !w.Since.at.Before(w.Until.at) {
		return errors.New("--since must be before --until")
	}
	return nil
}

func (w Window) holds(t time.Time) bool {
	isEarly := w.Since.isSet() && w.Since.isAfter(t)
	isLate := w.Until.isSet() && !w.Until.isAfter(t)
	return !isEarly && !isLate
}

// A Bound is one end of a [Window]. It is a flag's value, and its zero value is no bound.
type Bound struct {
	text        string
	at          time.Time
	isTimeOfDay bool // it holds on every day
}

func (b *Bound) String() string { return b.text }

// Type names the value in the help.
func (b *Bound) Type() string { return "TIME" }

// Set takes a date with or without a time, a time of day, or a duration before now. With no zone, a time is in UTC.
func (b *Bound) Set(text string) error {
	ago, err := time.ParseDuration(text)
	if err == nil {
		*b = Bound{text: text, at: time.Now().Add(-ago.Abs())}
		return nil
	}
	for _, date := range []string{"2006-01-02T", "2006-01-02 ", "2006-01-02", ""} {
		for _, clock := range []string{"15:04:05Z07:00", "15:04:05", "15:04Z07:00", "15:04", ""} {
			at, err := time.Parse(date+clock, text)
			if err == nil && text != "" {
				*b = Bound{text: text, at: at, isTimeOfDay: date == ""}
				return nil
			}
		}
	}
	return errors.New("write it as 2026-05-28T20:15, 2026-05-28, 20:15, or 30m for half an hour ago")
}

func (b Bound) isSet() bool { return b.text != "" }

func (b Bound) isAfter(t time.Time) bool {
	if !b.isTimeOfDay {
		return b.at.After(t)
	}
	year, month, day := t.In(b.at.Location()).Date()
	hour, minute, second := b.at.Clock()
	return time.Date(year, month, day, hour, minute, second, b.at.Nanosecond(), b.at.Location()).After(t)
}
