// Package baseline keeps the findings that a project has accepted, so that validate and probe fail only on new ones.
//
// Findings are known by their input and their rule, and not by their line, so that editing a capture
// does not make its findings new. docs/validate.md describes the file.
package baseline

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ssescope/ssescope/cmd/internal/source"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/validate"
)

// Options say how a baseline is used in one run.
type Options struct {
	// Update accepts every finding of the run, for Save to store. The file need not exist.
	Update bool
	// Strict says that warnings arrive as errors, so that an accepted warning accepts an error.
	Strict bool
	// Rules are those that the run checks. The entries of others are left alone.
	Rules []*stream.Rule
	// AllRules are those that exist, so that the entry of one which is gone is dropped. If nil, they are validate's.
	AllRules []*stream.Rule
}

// A Baseline holds the findings of one run against those of a file. It is safe for concurrent use.
type Baseline struct {
	path    string
	folder  string // absolute
	options Options
	stored  map[key]Entry

	mu    sync.Mutex
	names map[string]string // from each input of the run to its name in the file
	found map[key]Entry     // what this run has accepted
}

type key struct {
	source, rule string
}

// Open reads the baseline at path.
func Open(path string, options Options) (*Baseline, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if options.AllRules == nil {
		options.AllRules = validate.Rules()
	}
	b := &Baseline{
		path:    path,
		folder:  filepath.Dir(absolute),
		options: options,
		stored:  map[key]Entry{},
		names:   map[string]string{},
		found:   map[key]Entry{},
	}

	text, err := os.ReadFile(path)
	isMissing := errors.Is(err, fs.ErrNotExist)
	switch {
	case options.Update && (isMissing || (err == nil && len(text) == 0)):
		return b, nil
	case isMissing:
		return nil, fmt.Errorf("the baseline %s does not exist; add --update-baseline to make it", path)
	case err != nil:
		return nil, err
	}
	entries, err := decode(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, e := range entries {
		b.stored[key{e.Source, e.Rule}] = e
	}
	return b, nil
}

// Filter takes the findings of one stream, even if there are none, and returns those that are not accepted.
// Notes never fail a run, so they pass through.
func (b *Baseline) Filter(s *stream.Stream, findings stream.Findings) stream.Findings {
	b.mu.Lock()
	defer b.mu.Unlock()
	source := b.nameOf(s.Source)
	var remaining stream.Findings
	for _, f := range findings {
		k := key{source, f.Rule.ID}
		if f.Severity == stream.SeverityNote || !b.accepts(k, f.Severity) {
			remaining = append(remaining, f)
			continue
		}
		b.count(k, f.Severity)
	}
	return remaining
}

func (b *Baseline) accepts(k key, severity stream.Severity) bool {
	if b.options.Update {
		return true
	}
	allowed := b.stored[k]
	isMoreSevere := severity == stream.SeverityError && !allowed.acceptsErrors() && !b.options.Strict
	return b.found[k].Streams < allowed.Streams && !isMoreSevere
}

func (b *Baseline) count(k key, severity stream.Severity) {
	e := b.found[k]
	e.Source = k.source
	e.Rule = k.rule
	e.Streams++
	if !e.acceptsErrors() {
		e.Severity = severity.String()
	}
	b.found[k] = e
}

// nameOf returns an input's name in the file. A path is made relative to the baseline's folder,
// so that the file serves from any working directory and in any checkout.
func (b *Baseline) nameOf(source string) string {
	name, known := b.names[source]
	if known {
		return name
	}
	name = source
	if isFile(source) {
		name = b.relative(source)
	}
	b.names[source] = name
	return name
}

func (b *Baseline) relative(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return filepath.ToSlash(path)
	}
	relative, err := filepath.Rel(b.folder, absolute)
	if err != nil { // It is on another drive.
		return filepath.ToSlash(absolute)
	}
	return filepath.ToSlash(relative)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Stale returns, once the run is over, the entries that accept more than now occurs.
// The Streams of each is how many are no longer needed.
func (b *Baseline) Stale() []Entry {
	b.mu.Lock()
	defer b.mu.Unlock()
	var stale []Entry
	inRun := b.namesInRun()
	for k, e := range b.stored {
		e.Streams -= b.found[k].Streams
		if e.Streams > 0 && b.wasDecided(k, inRun) {
			stale = append(stale, e)
		}
	}
	sortEntries(stale)
	return stale
}

// Save writes the run's findings in place of the stored ones. Entries that the run could not decide are kept,
// so that checking one file, or some rules, does not drop the rest.
func (b *Baseline) Save() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	var entries []Entry
	inRun := b.namesInRun()
	for k, e := range b.stored {
		if !b.wasDecided(k, inRun) {
			entries = append(entries, e)
		}
	}
	for _, e := range b.found {
		entries = append(entries, e)
	}
	text, err := encode(entries)
	if err != nil {
		return err
	}
	return os.WriteFile(b.path, text, 0o666)
}

func (b *Baseline) namesInRun() map[string]bool {
	inRun := map[string]bool{}
	for _, name := range b.names {
		inRun[name] = true
	}
	return inRun
}

// wasDecided reports whether the run shows if an entry is still needed: its rule was checked on its input,
// or the rule or the file is gone.
func (b *Baseline) wasDecided(k key, inRun map[string]bool) bool {
	isRule := func(rule *stream.Rule) bool { return rule.ID == k.rule }
	if !inRun[k.source] {
		return b.isDeletedFile(k.source)
	}
	return slices.ContainsFunc(b.options.Rules, isRule) || !slices.ContainsFunc(b.options.AllRules, isRule)
}

func (b *Baseline) isDeletedFile(name string) bool {
	isPath := name != source.StdinName && !strings.Contains(name, ":") // unlike a URL, a sample, a model or a scenario
	return isPath && !isFile(filepath.Join(b.folder, filepath.FromSlash(name)))
}
