// Package dialect lists the dialects. Each has a folder of its own.
package dialect

import (
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect/anthropic"
	"github.com/ssescope/ssescope/internal/dialect/chat"
	"github.com/ssescope/ssescope/internal/dialect/dashscope"
	"github.com/ssescope/ssescope/internal/dialect/gemini"
	"github.com/ssescope/ssescope/internal/dialect/ollama"
	"github.com/ssescope/ssescope/internal/dialect/responses"
	"github.com/ssescope/ssescope/internal/payload"
)

var all = [...]*assemble.Dialect{chat.Dialect, anthropic.Dialect, responses.Dialect, gemini.Dialect, ollama.Dialect, dashscope.Dialect}

// All returns the dialects in the order of detection.
func All() []*assemble.Dialect { return all[:] }

// Named returns a dialect by its name, or nil.
func Named(name stream.Dialect) *assemble.Dialect {
	for _, d := range all {
		if d.Name == name {
			return d
		}
	}
	return nil
}

// Of returns the dialect of a payload, or nil.
func Of(v payload.Value) *assemble.Dialect {
	if v.Kind() == payload.Object {
		for _, d := range all {
			if d.Detect(v) {
				return d
			}
		}
	}
	return nil
}

// OfError returns the dialect of an error that is all that a stream shows, or nil.
func OfError(v payload.Value) *assemble.Dialect {
	for _, d := range all {
		if d.OwnsError != nil && d.OwnsError(v) {
			return d
		}
	}
	return nil
}
