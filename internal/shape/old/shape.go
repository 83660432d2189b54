// Package shape checks the members of an event, for the protocols whose clients reject one that does not fit.
package shape

import (
	"slices"
	"strings"
	"unicode"

	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// A Shape lists the members that one type of event has. Others are allowed.
type Shape []Member

// A Member says what one member of an event must be.
type Member struct {
	Name     string
	Kind     payload.Kind // Any for any JSON
	Optional bool         // it may be absent, which null is not
	OneOf    []string     // the only strings that it may be, if there is such a list
	// Aliases are other names under which producers send it by mistake, besides its name in snake case.
	Aliases []string
}

// Any is the kind of a member that may hold any JSON.
const Any = payload.Absent

// String returns a required string member.
func String(name string, oneOf ...string) Member {
	return Member{Name: name, Kind: payload.String, OneOf: oneOf}
}

// Of returns a required member of a kind.
func Of(kind payload.Kind, name string) Member { return Member{Name: name, Kind: kind} }

// Optional returns m as a member that may be absent.
func Optional(m Member) Member {
	m.Optional = true
	return m
}

// A Misfit is a member that is not as its shape says.
type Misfit struct {
	Member  string
	Value   payload.Value // what was sent; absent if nothing was
	Message string
	Repair  string // how the member can still be read, if it was only misnamed
}

// Misfits returns the members of an event that do not fit. The event's type is for the messages.
func (s Shape) Misfits(eventType string, event payload.Value) []Misfit {
	var misfits []Misfit
	for _, m := range s {
		misfit := m.check(eventType, event)
		if misfit.Message != "" {
			misfit.Member = m.Name
			misfits = append(misfits, misfit)
		}
	}
	return misfits
}

func (m Member) check(eventType string, event payload.Value) Misfit {
	v := event.Get(m.Name)
	switch {
	case !v.Exists() && m.Optional:
		return Misfit{}
	case !v.Exists():
		misnamed := m.misnamed(event)
		if !misnamed.Exists() {
			return Misfit{Message: eventType + " has no " + m.Name}
		}
		message := eventType + " has " + misnamed.Name() + ", where the protocol has " + m.Name
		return Misfit{Value: misnamed, Message: message, Repair: "read it under that name"}
	case m.Kind == Any:
		return Misfit{}
	case v.Kind() == payload.Null && m.Optional:
		return Misfit{Value: v, Message: "the " + m.Name + " of " + eventType + " is null; it must be left out instead"}
	case v.Kind() != m.Kind:
		message := "the " + m.Name + " of " + eventType + " is " + v.Kind().String() + ", not " + m.Kind.String()
		return Misfit{Value: v, Message: message}
	case len(m.OneOf) > 0 && !slices.Contains(m.OneOf, v.Str()):
		message := m.Name + " is " + excerpt.Quote(v.Bytes()) + ", which is not one of " + strings.Join(m.OneOf, ", ")
		return Misfit{Value: v, Message: message}
	}
	return Misfit{}
}

func (m Member) misnamed(event payload.Value) payload.Value {
	found := Get(event, m.Name)
	for _, alias := range m.Aliases {
		found = found.Or(event.Get(alias))
	}
	return found
}

// Get returns the member with a name in camel case or, as Python's models write it by default, in snake case.
func Get(event payload.Value, name string) payload.Value {
	v := event.Get(name)
	if v.Exists() {
		return v
	}
	var snake strings.Builder
	for _, r := range name {
		if unicode.IsUpper(r) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return event.Get(snake.String())
}

// Describes reports whether an event has no member but its type and those of the shape.
func (s Shape) Describes(event payload.Value) bool {
	for member := range event.Children() {
		name := member.Name()
		isListed := slices.ContainsFunc(s, func(m Member) bool { return m.Name == name })
		if name != "type" && !isListed {
			return false
		}
	}
	return true
}
