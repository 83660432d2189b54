package integration

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/internal/payload"
)

// mutations returns a healthy stream of typed events, given one to a line, and every small way of spoiling it.
func mutations(label, healthy string) map[string]string {
	events := strings.Split(strings.TrimSpace(healthy), "\n")
	all := map[string]string{}
	add := func(name string, changed []string) {
		all[label+": "+name] = "data: " + strings.Join(changed, "\n\ndata: ") + "\n\n"
	}
	replace := func(i int, with ...string) []string { return slices.Concat(events[:i], with, events[i+1:]) }

	add("healthy", events)
	for i, event := range events {
		v := payload.JSON(event).Value()
		name := fmt.Sprintf("%02d %s", i, v.Get("type").Str())
		add(name+" lost", replace(i))
		add(name+" twice", replace(i, event, event))
		for member := range v.Children() {
			if member.Name() == "type" {
				continue
			}
			add(name+" without "+member.Name(), replace(i, withMember(v, member.Name(), nil)))
			add(name+" with null "+member.Name(), replace(i, withMember(v, member.Name(), payload.JSON("null"))))
		}
	}

	middle := len(events) / 2
	add("cut", events[:middle])
	for name, intruder := range map[string]string{
		"an unknown event":   `{"type":"heartbeat"}`,
		"bad JSON":           `{"type":`,
		"a string":           `"ping"`,
		"an empty payload":   ``,
		"an error":           `{"type":"error","code":"server_error","message":"Busy","errorText":"Busy"}`,
		"an untyped error":   `{"error":{"message":"Busy"}}`,
		"an early [DONE]":    `[DONE]`,
		"two glued payloads": events[middle] + events[middle+1],
	} {
		add(name, replace(middle, events[middle], intruder))
	}
	add("a last [DONE]", append(slices.Clone(events), "[DONE]"))

	body := all[label+": healthy"]
	all[label+": CRLF"] = strings.ReplaceAll(body, "\n", "\r\n")
	all[label+": a blank line lost"] = strings.Replace(body, "\n\n", "\n", 1)
	all[label+": no last blank line"] = strings.TrimSuffix(body, "\n")
	all[label+": comments"] = strings.ReplaceAll(body, "\n\n", "\n\n: ping\n\n")
	all[label+": no space"] = strings.ReplaceAll(body, "data: ", "data:")
	all[label+": a doubled prefix"] = strings.ReplaceAll(body, "data: ", "data: data: ")
	return all
}

// withMember returns an object with one member replaced, or left out if the value is nil.
func withMember(object payload.Value, name string, value payload.JSON) string {
	var changed payload.Members
	for member := range object.Children() {
		if member.Name() != name {
			changed.Set(member.Name(), member.Raw())
		} else if value != nil {
			changed.Set(name, value)
		}
	}
	return string(changed.JSON())
}
