package diff

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/internal/align"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/shape"
)

// detailsOfChanges shows where two JSON values differ. Of two long strings it shows only the places that differ.
func detailsOfChanges(changes []payload.Change) []Detail {
	var details []Detail
	for _, change := range changes {
		areStrings := change.A.Kind() == payload.String && change.B.Kind() == payload.String
		if areStrings && max(len(change.A.Raw()), len(change.B.Raw())) > summaryBytes {
			details = append(details, detailsOfTexts(change.Path, change.A.Bytes(), change.B.Bytes())...)
			continue
		}
		details = append(details, Detail{
			Where: change.Path,
			A:     cmp.Or(string(change.A.Raw()), "absent"),
			B:     cmp.Or(string(change.B.Raw()), "absent"),
		})
	}
	return details
}

func detailsOfTexts(where string, a, b []byte) []Detail {
	edits := align.Edits(a, b)
	details := make([]Detail, len(edits))
	for i, edit := range edits {
		details[i] = detailOf(edit, a, b)
		details[i].Where = where
	}
	return details
}

// valueChanges lists where two JSON values differ, taking null, an empty value and an absent one for the same.
func valueChanges(a, b payload.JSON) []payload.Change {
	if bytes.Equal(a, b) {
		return nil
	}
	return slices.DeleteFunc(payload.Changes(a.Value(), b.Value()), func(change payload.Change) bool {
		return !change.A.NonEmpty() && !change.B.NonEmpty()
	})
}

// contentChanges is [valueChanges] without the fields that are expected to differ between the two sides.
func (c *comparison) contentChanges(a, b payload.JSON) []payload.Change {
	return slices.DeleteFunc(valueChanges(a, b), func(change payload.Change) bool {
		isOnBothSides := change.A.NonEmpty() && change.B.NonEmpty()
		return isOnBothSides && !c.sameReply && c.variesBetweenRuns(change)
	})
}

// variesBetweenRuns reports whether a field is of a kind that two runs with the same answer do not share:
// an id, a time, an encrypted blob, or a number such as a score or a duration.
func (c *comparison) variesBetweenRuns(change payload.Change) bool {
	if change.A.Kind() == payload.Number && change.B.Kind() == payload.Number {
		return true
	}
	return namesRandomValue(change.A.Name(), c.A.fields())
}

// namesRandomValue goes by the dialect's field of that name, and for a vendor's field by the usual endings.
func namesRandomValue(name string, fields *shape.Declaration) bool {
	for _, suffix := range []string{"_id", "Id", "_at", "Time", "_signature", "Signature"} {
		if strings.HasSuffix(name, suffix) {
			return true
		}
	}
	return strings.HasPrefix(name, "encrypted") || fields.Find(name, math.MaxInt).Varies()
}

// fields returns the declaration of the track's dialect, or nil.
func (t *Track) fields() *shape.Declaration { return dialect.Protocols.Named(t.Dialect) }

// namesInEither lists the fields of a, and then those that only b has.
func namesInEither(a, b *payload.Members) []string {
	var names []string
	for name := range a.All() {
		names = append(names, name)
	}
	for name := range b.All() {
		if a.Get(name) == nil {
			names = append(names, name)
		}
	}
	return names
}

func orNull(value payload.JSON) string { return cmp.Or(string(value), null) }

// fieldDifference describes a field that differs: by its two values if they are short, or else by the places inside.
func (c *comparison) fieldDifference(field string, a, b payload.JSON, changes []payload.Change) Difference {
	switch {
	case max(len(a), len(b)) <= summaryBytes:
		return changed(field, orNull(a), orNull(b))
	case a == nil || b == nil:
		return c.oneSided(field, orNull(a), orNull(b), "has it")
	}
	details := detailsOfChanges(changes)
	summary := "it differs in " + counted(len(details), "place")
	return Difference{Field: field, A: string(a), B: string(b), Summary: summary, Details: details}
}
