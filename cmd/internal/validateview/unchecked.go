package validateview

import (
	"maps"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
)

// A lack is something that an input does not show, so that some rules cannot be checked.
type lack struct {
	name     string
	evidence stream.Evidence
	remedy   string // where nothing else is lacking
}

const recordIt = "Record with ssescope proxy or --save to check"

// lacks is in the order in which a rule that lacks several things is put under one.
func lacks() []lack {
	return []lack{
		{"request", stream.HasRequest | stream.HasTools, "Add --request FILE to check it."},
		{"headers", stream.HasHead, recordIt + " them."},
		{"timing", stream.HasTimes | stream.HasSendTime, recordIt + " it."},
		{"framing", stream.HasFraming | stream.HasExactBytes, "If nothing has edited this body, add --input wire."},
		{"parts that the input lacks", ^stream.Evidence(0), recordIt + " them."},
	}
}

// Unchecked says in a few words what could not be checked, and how to get it.
// The rules are listed if the user asks for notes, and are otherwise folded.
func (s *Summary) Unchecked(listed bool) []view.Block {
	skipped := s.skippedRules()
	var names []string
	var remedy string
	var list view.Rows
	total := 0
	for _, lack := range lacks() {
		ids := slices.Sorted(maps.Keys(skipped[lack.name]))
		if len(ids) > 0 {
			names = append(names, lack.name)
			remedy = lack.remedy
			list.Add(strings.Fields(lack.name)[0], view.Words(strings.Join(ids, ", ")))
			total += len(ids)
		}
	}
	if len(names) == 0 {
		return nil
	}
	if len(names) > 1 {
		remedy = "A capture from ssescope proxy has them."
	}

	lead := "Not checked: "
	if len(s.known) > 1 {
		lead = "Not checked in every stream: "
	}
	text := view.Words(lead + words.List(names...) + ". " + remedy)
	blocks := view.Indented{view.Paragraph{Text: text.In(view.Faint)}}
	if listed {
		list.FaintLabels = true
		blocks = append(blocks, list)
	} else {
		summary := view.Words(term.Count(total, "rule") + " not checked")
		blocks = append(blocks, view.PageOnly{view.Fold{Summary: summary, Blocks: []view.Block{list}}})
	}
	return []view.Block{blocks}
}

// skippedRules returns the ids of the rules that were skipped for some stream, by the name of what they lacked.
func (s *Summary) skippedRules() map[string]map[string]bool {
	all := lacks()
	skipped := map[string]map[string]bool{}
	for known := range s.known {
		for _, rule := range s.checker.Skipped(known.dialect, known.evidence) {
			missing := rule.Needs &^ known.evidence
			i := slices.IndexFunc(all, func(l lack) bool { return l.evidence&missing != 0 })
			if i < 0 {
				continue
			}
			name := all[i].name
			if skipped[name] == nil {
				skipped[name] = map[string]bool{}
			}
			skipped[name][rule.ID] = true
		}
	}
	return skipped
}
