package shape_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

var events = shape.Declare("event", `
event
  snake-case
  type        string         structure distinctive
  eventId     string         identifier varies
  usage       object         minor
    tokens    integer        structure required distinctive
  when type = say shout
    parts     string|[]part  content required alias=text   # Each variant has its own fields.
  when type = shout
    volume    string         structure only loud \
                                            louder
  when type = data-*
    data      any            content
  when type = (none)
    error     string         other

part
  no-nulls
  when type = text
    text      string         content
  when type = group
    parts     []part
  when type = *
    *         any            content
`)

func TestMisfits(t *testing.T) {
	for document, want := range map[string]string{
		`{"type":"say","parts":"Hi","eventId":null}`:            "",
		`{"type":"say","parts":"Hi","event_id":1}`:              "event_id is a number, not a string",
		`{"type":"say","parts":7}`:                              "parts is a number, not a string or an array",
		`{"type":"say","parts":null}`:                           "parts is null, not a string or an array",
		`{"type":"say"}`:                                        " has no parts",
		`{"type":"say","text":"Hi"}`:                            "text is not a field of the protocol; text stands where the protocol has parts",
		`{"type":"say","parts":[],"volume":"loud"}`:             "volume is not a field of the protocol",
		`{"type":"shout","parts":[],"volume":"louder"}`:         "",
		`{"type":"shout","parts":[],"volume":"soft"}`:           `volume is "soft", which is not one of loud, louder`,
		`{"type":"sing","eventId":1}`:                           `type is "sing", which is not one of say, shout`,
		`{"type":"data-x","data":[1]}`:                          "",
		`{"error":1}`:                                           "error is a number, not a string",
		`{"usage":{"tokens":1e3}}`:                              "minor: usage.tokens is 1e3, not an integer",
		`{"usage":{}}`:                                          "minor: usage has no tokens",
		`{"type":"say","parts":[{"type":"text","text":null}]}`:  "parts[].text is null; it must be left out instead",
		`{"type":"say","parts":[{"type":"image","url":"u"}]}`:   `parts[].type is "image", which is not one of text, group`,
		`{"type":"say","parts":[{"type":"group","parts":[1]}]}`: "parts[].parts[] is a number, not an object",
	} {
		var got []string
		events.Check(payload.JSON(document).Value(), func(m shape.Misfit) {
			message := m.Message(m.Place().Path())
			if m.Minor {
				message = "minor: " + message
			}
			got = append(got, message)
		})
		if strings.Join(got, "; ") != want {
			t.Errorf("%s:\n got %q\nwant %s", document, got, want)
		}
	}
}

func TestARoleGoesByPlaceAndNotByName(t *testing.T) {
	// Each string is the role that it must have.
	const document = `{"type":"data-Structure","eventId":"Identifier","data":{"type":"Content","eventId":["Content"]},
		"vendor":{"data":"Other"},"parts":"Other","usage":{"tokens":"Other"}}`
	roles := map[shape.Role]string{
		shape.Other: "Other", shape.Structure: "data-Structure", shape.Identifier: "Identifier", shape.Content: "Content",
	}
	for place, v := range events.Walk(payload.JSON(document).Value()) {
		if got := roles[place.Role(v.Kind())]; v.Kind() == payload.String && !v.Is(got) {
			t.Errorf("%s is %s", v.Path(), got)
		}
	}
}

func TestACursorNeedsNoParsedJSON(t *testing.T) {
	root := events.Root()
	tests := map[string]bool{
		"a declared value":                 root.Field("type").HasValue("say"),
		"no other":                         !root.Field("type").HasValue("data-x"),
		"a variant's field before the tag": root.Field("volume").Declared(),
		"not after another variant's tag":  !root.Select("type", "say").Field("volume").Declared(),
		"a field that is no tag":           root.Select("eventId", "say").Field("volume").Declared(),
		"an element":                       root.Field("parts").Element().Field("text").Role(payload.String) == shape.Content,
		"a name below content":             !root.Field("data").Field("type").Declared(),
		"no declaration":                   (*shape.Declaration)(nil).Root().Field("type").Role(payload.String) == shape.Other,
	}
	for name, holds := range tests {
		if !holds {
			t.Error(name)
		}
	}
}

func TestQuestionsAboutANameOrAPayload(t *testing.T) {
	resembles := func(document string) bool { return events.Resembles(payload.JSON(document).Value()) }
	tests := map[string]bool{
		"a distinctive field":        resembles(`{"usage":{"tokens":1}}`),
		"in another place":           !resembles(`{"tokens":1}`),
		"of another type":            !resembles(`{"usage":{"tokens":"many"}}`),
		"a declared tag":             resembles(`{"type":"say"}`),
		"another tag":                !resembles(`{"type":"sing"}`),
		"a tag's name shows nothing": events.Distinguishes("tokens") && !events.Distinguishes("type"),
		"within the depth":           events.Find("tokens", 1).Declared(),
		"past the depth":             !events.Find("tokens", 0).Declared(),
		"a name in snake case":       events.Find("event_id", 0).Varies(),
	}
	for name, holds := range tests {
		if !holds {
			t.Error(name)
		}
	}
}

func TestAMistakeInADeclarationIsNamed(t *testing.T) {
	for line, want := range map[string]string{
		"id string":             "the field needs a role",
		"id text identifier":    "there is no type text",
		"id string identifiers": "identifiers is no role or flag",
		"when type":             "the variants of an object are written",
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("%s: got %s", line, got)
				}
			}()
			shape.Declare("event", "event\n  "+line).Root()
		}()
	}
}
