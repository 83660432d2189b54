package stats

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// A Key is something that streams are grouped by: one of [Keys], or "field:" and the name of a log's field.
type Key string

const (
	byProvider Key = "provider"
	byModel    Key = "model"
	byDialect  Key = "dialect"
	bySource   Key = "source"
	byInput    Key = "input"
	byHour     Key = "hour"
	byMinute   Key = "minute"

	fieldPrefix = "field:"
)

// Values of these layouts sort in order of time.
const (
	hourLayout   = "2006-01-02T15:00Z"
	minuteLayout = "2006-01-02T15:04Z"
)

// unknown is the value of a key that a stream lacks.
const unknown = "unknown"

// Keys lists what --by takes. The last is followed by the name of a log's field.
func Keys() []string {
	var names []string
	for _, key := range []Key{byProvider, byModel, byDialect, bySource, byInput, byHour, byMinute, fieldPrefix} {
		names = append(names, string(key))
	}
	return names
}

func isKey(text string) bool {
	return text != fieldPrefix && (slices.Contains(Keys(), text) || strings.HasPrefix(text, fieldPrefix))
}

// field returns the name of the log's field, or else the key itself.
func (k Key) field() (name string, isField bool) { return strings.CutPrefix(string(k), fieldPrefix) }

func (k Key) isTime() bool { return k == byHour || k == byMinute }

func (k Key) valueOf(s Sample) string {
	var value string
	switch k {
	case byProvider:
		value = s.Provider
	case byModel:
		value = s.Model
		if value == "" { // as in a refusal, which must count against its model
			value = requestedModel(s.Stream)
		}
	case byDialect:
		value = string(s.Dialect)
	case bySource:
		value = s.Source
	case byInput:
		value = s.Input
	case byHour:
		value = formatStart(s, hourLayout)
	case byMinute:
		value = formatStart(s, minuteLayout)
	default:
		name, _ := k.field()
		value = s.Fields[name]
	}
	return cmp.Or(value, unknown)
}

func formatStart(s Sample, layout string) string {
	start := startOf(s.Stream)
	if start.IsZero() {
		return ""
	}
	return start.UTC().Format(layout)
}

// By lists the keys that streams are grouped by. With none there is one group. It is a flag's value.
type By []Key

func (by *By) String() string {
	var names []string
	for _, key := range *by {
		names = append(names, string(key))
	}
	return strings.Join(names, ",")
}

// Type names the value in the help.
func (by *By) Type() string { return "KEY" }

// Set adds a key, or several with commas between them.
func (by *By) Set(text string) error {
	names := strings.Split(text, ",")
	isInvalid := func(name string) bool { return !isKey(name) }
	if slices.ContainsFunc(names, isInvalid) && strings.HasPrefix(text, fieldPrefix) {
		names = []string{text} // the comma is part of the field's name
	}
	if slices.ContainsFunc(names, isInvalid) {
		return errors.New("it must be one of " + strings.Join(Keys(), ", ") + "NAME")
	}
	for _, name := range names {
		if !slices.Contains(*by, Key(name)) {
			*by = append(*by, Key(name))
		}
	}
	return nil
}

func (by By) hasTime() bool { return slices.ContainsFunc(by, Key.isTime) }

func (by By) valuesOf(s Sample) []string {
	values := make([]string, len(by))
	for i, key := range by {
		values[i] = key.valueOf(s)
	}
	return values
}
