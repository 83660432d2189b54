package conversation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// IsRoutine reports whether a change is that of an id which has changed before, as some do in every turn.
func IsRoutine(change string) bool { return strings.HasSuffix(change, routineChange) }

const routineChange = " has a new id again"

// settingChanges lists the settings that differ: the model first, and ids last. It adds the ids to changedIDs.
func settingChanges(before, after *stream.Request, changedIDs map[string]bool) []string {
	var changes []string
	if before.Model != after.Model {
		changes = append(changes, fmt.Sprintf("model %q → %q", before.Model, after.Model))
	}
	var values, ids []payload.Change
	var routine []string
	for _, change := range payload.Changes(before.Settings.JSON().Value(), after.Settings.JSON().Value()) {
		isModel := change.A.Is(before.Model) && change.B.Is(after.Model)
		isLink := after.PreviousID != "" && change.B.Is(after.PreviousID)
		isID := looksLikeID(change.B) && (looksLikeID(change.A) || !change.A.NonEmpty())
		switch {
		case isModel, isLink:
		case !isID:
			values = append(values, change)
		case changedIDs[change.Path]:
			routine = append(routine, topField(change.Path)+routineChange)
		default:
			changedIDs[change.Path] = true
			ids = append(ids, change)
		}
	}
	// Another schema for the answer may differ in any number of places.
	const maxValuesInSetting, maxIDsInSetting = 3, 1
	return slices.Concat(changes, phrases(values, maxValuesInSetting), phrases(ids, maxIDsInSetting),
		slices.Compact(routine))
}

// looksLikeID decides only where a change is listed, and never whether it is.
func looksLikeID(v payload.Value) bool {
	const minLength = 8
	return len(v.Str()) >= minLength && strings.ContainsAny(v.Str(), "0123456789")
}

// phrases gives a phrase for each change, or one for a setting that has more than maxInSetting.
func phrases(changes []payload.Change, maxInSetting int) []string {
	show := func(v payload.Value) string {
		if !v.Exists() {
			return "unset"
		}
		return excerpt.Shorten(compact(v.Raw()), 60)
	}
	inSetting := map[string]int{}
	for _, change := range changes {
		inSetting[topField(change.Path)]++
	}
	var list []string
	for _, change := range changes {
		setting := topField(change.Path)
		switch count := inSetting[setting]; {
		case count > maxInSetting:
			list = append(list, fmt.Sprintf("%s differs in %d places", setting, count))
			inSetting[setting] = 0
		case count > 0:
			list = append(list, change.Path+" "+show(change.A)+" → "+show(change.B))
		}
	}
	return list
}
