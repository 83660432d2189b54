package conversation

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// A Departure is the first place where a request's prompt is not that of the request before it.
type Departure struct {
	Change  string // a whole clause, which names the place by its path in the request
	Excerpt stream.Excerpt
	// Shortened says that the request leaves out earlier messages, as it does when a history is compacted.
	Shortened bool
}

// compare says how a request differs from that of the turn which it continues, in what it does not
// add. Its first new message is at start. Changes of the prompt come first, since they matter most.
func compare(previous *Memory, r *stream.Request, start int) (changes []string, first *Departure) {
	before := previous.request
	if before == nil {
		return []string{fmt.Sprintf("not compared with turn %d, whose request is not in memory", previous.Number)}, nil
	}
	if before.Dialect != r.Dialect {
		return []string{
			fmt.Sprintf("dialect %s → %s", before.Dialect, r.Dialect),
			fmt.Sprintf("model %s → %s", before.Model, r.Model),
		}, nil
	}
	note := func(departure *Departure) {
		if departure != nil {
			changes = append(changes, departure.Change)
			first = cmp.Or(first, departure)
		}
	}

	// A prompt begins with the tools, and then the system's messages.
	if IsStored(r) {
		oldTools, oldSystem := sentEachTime(before, r)
		tools, system := sentEachTime(r, r)
		note(toolDeparture(oldTools, tools))
		note(messageDeparture(oldSystem, system))
	} else {
		old, kept := before.Messages, r.Messages[:start]
		oldSystem, keptSystem := countSystem(old), countSystem(kept)
		note(toolDeparture(before.Tools, r.Tools))
		note(messageDeparture(old[:oldSystem], kept[:keptSystem]))
		note(messageDeparture(old[oldSystem:], kept[keptSystem:]))
		if first != nil {
			first.Shortened = len(kept)-keptSystem < len(old)-oldSystem
		}
	}
	return append(changes, settingChanges(before, r, previous.conversation.changedIDs)...), first
}

// toolDeparture says which tools came, went or changed or, failing that, that their order did.
func toolDeparture(before, after []stream.Tool) *Departure {
	if slices.EqualFunc(before, after, sameTool) {
		return nil
	}
	old := map[string]stream.Tool{}
	for _, tool := range before {
		old[ToolLabel(tool)] = tool
	}
	var changes []string
	for _, tool := range after {
		label := ToolLabel(tool)
		earlier, known := old[label]
		delete(old, label)
		switch {
		case !known:
			changes = append(changes, label+" is added")
		case sameTool(earlier, tool):
		case payload.Equal(earlier.Raw, tool.Raw):
			changes = append(changes, label+" has its keys in another order")
		default:
			changes = append(changes, label+" is changed")
		}
	}
	var removed []string
	for _, tool := range before {
		if _, gone := old[ToolLabel(tool)]; gone {
			removed = append(removed, ToolLabel(tool)+" is removed")
		}
	}
	changes = append(removed, changes...)
	switch {
	case len(changes) == 0:
		return &Departure{Change: "the tools are in another order"}
	case len(after) == 0 && len(before) > 1:
		return &Departure{Change: fmt.Sprintf("all %d tools are removed", len(before))}
	case len(before) == 0 && len(after) > 1:
		return &Departure{Change: fmt.Sprintf("%d tools are added", len(after))}
	default:
		list := topField(slices.Concat(after, before)[0].Path)
		return &Departure{Change: "in " + list + ", " + excerpt.Shorten(strings.Join(changes, ", "), 200)}
	}
}

// ToolLabel names a tool. One that the provider defines may have only a type.
func ToolLabel(tool stream.Tool) string {
	if tool.Name == "" {
		return cmp.Or(tool.Type, tool.Raw.Value().First().Name())
	}
	return strings.TrimPrefix(tool.Namespace+"."+tool.Name, ".")
}

// sameTool counts the order of a schema's keys, as a prompt does, but not the marks for the cache.
func sameTool(a, b stream.Tool) bool {
	if bytes.Equal(a.Raw, b.Raw) {
		return true
	}
	return ToolLabel(a) == ToolLabel(b) && a.Description == b.Description && compact(a.Schema) == compact(b.Schema)
}

// compact returns JSON with no spaces and one way of escaping each string, and its keys in their order.
func compact(text []byte) string {
	formatted := jsontext.Value(bytes.Clone(text))
	if formatted.Format() != nil {
		return string(text)
	}
	return string(formatted)
}

func messageDeparture(before, after []stream.Message) *Departure {
	var changed *Departure
	same := 0
	for ; same < min(len(before), len(after)); same++ {
		if changed = partDeparture(before[same], after[same]); changed != nil {
			break
		}
	}
	switch {
	case len(after) < len(before):
		return removal(before[same:], after[same:])
	case len(after) > len(before):
		return &Departure{Change: after[same].Path + " is put in among the earlier messages"}
	default:
		return changed
	}
}

// removal describes messages that are gone, or returns nil if they held only reasoning.
func removal(before, after []stream.Message) *Departure {
	if slices.ContainsFunc(before, isOnlyReasoning) {
		return messageDeparture(
			slices.DeleteFunc(slices.Clone(before), isOnlyReasoning),
			slices.DeleteFunc(slices.Clone(after), isOnlyReasoning))
	}
	path := before[0].Path
	count := len(before) - len(after)
	if count == 1 {
		return &Departure{Change: "the earlier " + path + " is left out"}
	}
	return &Departure{Change: fmt.Sprintf("%d earlier messages are left out, from %s on", count, path)}
}

func isReasoning(part stream.Part) bool { return part.Kind == stream.PartReasoning }

func isOnlyReasoning(message stream.Message) bool {
	return len(message.Parts) == 1 && isReasoning(message.Parts[0])
}

// partDeparture compares two forms of a message. Reasoning that is left out does not count, as most
// servers drop that of earlier turns themselves.
func partDeparture(before, after stream.Message) *Departure {
	if bytes.Equal(before.Raw, after.Raw) {
		return nil
	}
	old := before.Parts
	if !slices.ContainsFunc(after.Parts, isReasoning) {
		old = slices.DeleteFunc(slices.Clone(old), isReasoning)
	}
	if before.Role != after.Role {
		change := fmt.Sprintf("%s has the role %q, and had %q", after.Path, after.Role, before.Role)
		return &Departure{Change: change}
	}
	if len(old) != len(after.Parts) {
		change := fmt.Sprintf("the parts of %s number %d, and numbered %d", after.Path, len(after.Parts), len(old))
		return &Departure{Change: change}
	}
	for i, part := range after.Parts {
		if change := partChange(old[i], part); change != "" {
			offset := CommonPrefix(old[i].Text, part.Text)
			return &Departure{Change: change, Excerpt: excerpt.Around([]byte(part.Text), offset)}
		}
	}
	return nil
}

func partChange(before, after stream.Part) string {
	switch {
	case before.Kind != after.Kind:
		return fmt.Sprintf("%s is %s, and was %s", after.Path, after.Kind, before.Kind)
	case before.CallID != after.CallID:
		return fmt.Sprintf("%s has the id %s, and had %s",
			after.Path, excerpt.Quote(after.CallID), excerpt.Quote(before.CallID))
	case before.Name != after.Name:
		return fmt.Sprintf("%s has the name %s, and had %s",
			after.Path, excerpt.Quote(after.Name), excerpt.Quote(before.Name))
	case before.Text == after.Text:
		return ""
	case after.Kind != stream.PartCall:
		had, has := QuoteDifference(before.Text, after.Text)
		return fmt.Sprintf("%s has %s, and had %s", after.Path, has, had)
	}
	arguments := fmt.Sprintf("the arguments of %s in %s", cmp.Or(after.CallID, after.Name), after.Path)
	switch {
	case compact([]byte(before.Text)) == compact([]byte(after.Text)):
		return arguments + " are spaced in another way"
	case payload.Equal(payload.JSON(before.Text), payload.JSON(after.Text)):
		return arguments + " have their keys in another order"
	default:
		return arguments + " are changed"
	}
}

// CommonPrefix returns how many bytes of whole characters two texts share at their start.
func CommonPrefix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	for n > 0 && n < len(a) && !utf8.RuneStart(a[n]) {
		n--
	}
	return n
}

// QuoteDifference quotes two texts, from shortly before the place where they first differ.
func QuoteDifference(before, after string) (string, string) {
	const lead = 16 // bytes
	start := max(0, CommonPrefix(before, after)-lead)
	// A word is quoted from its start, since the tail of an API key could not be recognised and masked.
	for start > 0 && (excerpt.IsWordByte(before[start-1]) || !utf8.RuneStart(before[start])) {
		start--
	}
	quote := func(text string) string {
		if start == 0 {
			return excerpt.Quote(text)
		}
		return excerpt.Quote("…" + text[start:])
	}
	return quote(before), quote(after)
}
