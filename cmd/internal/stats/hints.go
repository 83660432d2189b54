package stats

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
)

// leftOut says which streams the rates and the rows do not count.
func (t *Totals) leftOut(groups []*Group) []string {
	var partial, unknownStatus int
	for _, g := range groups {
		partial += g.Partial
		unknownStatus += g.Streams - g.Errors.Of - g.Partial
	}
	var lines []string
	add := func(streams int, lead, reason string) {
		if streams > 0 {
			lines = append(lines, lead+term.Count(streams, "stream")+reason)
		}
	}
	add(partial, "Not in the rates: ", " cut off by the start or end of the input.")
	add(unknownStatus, "Not in the rates: ", " of unknown status.")
	add(t.outside, "Left out: ", " outside --since and --until.")
	add(t.undated, "Left out: ", " with no date, which --since and --until need.")
	if len(t.groups) > MaxGroups {
		lines = append(lines, Other+" holds all groups after the first "+term.Number(MaxGroups)+
			"; --since and --until select fewer streams.")
	}
	return lines
}

// nextSteps says why a key has no values, or else how to get from the worst group to one of its streams.
func (t *Totals) nextSteps(groups []*Group) []string {
	var lines []string
	for i, key := range t.By {
		if !slices.ContainsFunc(groups, func(g *Group) bool { return g.Values[i] != unknown }) {
			lines = append(lines, t.whyUnknown(key))
		}
	}
	if len(lines) > 0 {
		return lines
	}
	worst := slices.MinFunc(groups, worstFirst)
	if worst.Errors.Count == 0 {
		return []string{"To see one of the streams, run inspect on the same inputs with --stream N."}
	}
	return []string{
		"To see a stream of the worst group, run inspect on the same inputs with:",
		"--stream " + streamValue(worst.Example()),
	}
}

// safeRequestID matches an id that needs no quotes in a shell, and cannot be taken for a stream's number.
var safeRequestID = regexp.MustCompile(`^[\w.-]*[A-Za-z_.][\w.-]*$`)

// streamValue returns what to give --stream: the request's id, if it is safe to type, or else the stream's number.
func streamValue(example Example) string {
	if safeRequestID.MatchString(example.RequestID) {
		return example.RequestID
	}
	return strconv.Itoa(example.Stream)
}

func (t *Totals) whyUnknown(key Key) string {
	const maxFields = 20
	name, isField := key.field()
	switch {
	case key.isTime():
		return "No stream has a date, in its log or from its server."
	case !isField:
		return "No stream shows its " + name + "."
	}
	fields := t.fieldNames.Ranked()
	known := strings.Join(fields[:min(len(fields), maxFields)], ", ")
	return "No stream has the field " + name + ". The fields that they have: " + cmp.Or(known, "none") + "."
}
