package validatecmd

import (
	"maps"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/words"
	"github.com/ssescope/ssescope/inspect/stream"
)

// A lack is something that an input does not show, so that some rules cannot be checked.
type lack struct {
	name     string
	evidence stream.Evidence
	remedy   string // for when nothing else is lacking

	rules map[string]bool // the ids of those that it kept from being checked
	kinds int             // how many kinds of stream have it
}

// lacks returns what some stream lacked. A rule that lacks several things is put under the first.
func (s *Summary) lacks() []*lack {
	const record = "Record with ssescope proxy or --save to check "
	const trust = "If nothing has edited this body, add --input wire."
	all := []*lack{
		{name: "request", evidence: stream.HasRequest | stream.HasTools, remedy: "Add --request FILE to check it."},
		{name: "headers", evidence: stream.HasHead, remedy: record + "them."},
		{name: "timing", evidence: stream.HasTimes | stream.HasSendTime, remedy: record + "it."},
		{name: "framing", evidence: stream.HasFraming, remedy: trust},
		{name: "exact bytes", evidence: stream.HasExactBytes, remedy: trust},
		{name: "what this copy leaves out", evidence: ^stream.Evidence(0), remedy: record + "it."},
	}
	for _, l := range all {
		l.rules = map[string]bool{}
	}

	for known := range s.known {
		seen := map[*lack]bool{}
		for _, rule := range s.checker.Skipped(known.dialect, known.evidence) {
			missing := rule.Needs &^ known.evidence
			if i := slices.IndexFunc(all, func(l *lack) bool { return l.evidence&missing != 0 }); i >= 0 {
				all[i].rules[rule.ID] = true
				seen[all[i]] = true
			}
		}
		for l := range seen {
			l.kinds++
		}
	}
	return slices.DeleteFunc(all, func(l *lack) bool { return l.kinds == 0 })
}

// Unchecked says in a few words what a request with no reply was checked for, what could not be checked in the
// streams, and how to get that. The rules are listed if the user asks for notes, and are otherwise folded.
func (s *Summary) Unchecked(listed bool) []view.Block {
	var blocks []view.Block
	for _, scope := range slices.Sorted(maps.Keys(s.scopes)) {
		if scope != "" {
			blocks = append(blocks, view.Indented{view.Paragraph{Text: view.Words(scope).In(view.Faint)}})
		}
	}
	return append(blocks, s.describeLacks(listed)...)
}

func (s *Summary) describeLacks(listed bool) []view.Block {
	lacks := s.lacks()
	if len(lacks) == 0 {
		return nil
	}

	lead := "Not checked: "
	var names []string
	list := view.Rows{FaintLabels: true}
	for _, l := range lacks {
		if l.kinds < len(s.known) {
			lead = "Not checked in some streams: "
		}
		names = append(names, l.name)
		list.Add(l.name, view.Words(strings.Join(slices.Sorted(maps.Keys(l.rules)), ", ")))
	}
	remedy := lacks[0].remedy
	if len(lacks) > 1 {
		remedy = "To check these, record the stream with ssescope proxy or --save."
	}

	text := view.Words(lead + words.List(names...) + ". " + remedy)
	blocks := view.Indented{view.Paragraph{Text: text.In(view.Faint)}}
	if listed {
		blocks = append(blocks, list)
	} else {
		fold := view.Fold{Summary: view.Words("The rules that were not checked"), Blocks: []view.Block{list}}
		blocks = append(blocks, view.PageOnly{fold})
	}
	return []view.Block{blocks}
}
