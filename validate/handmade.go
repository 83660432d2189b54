package validate

import (
	"slices"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
)

// A caller may check a stream that package inspect did not read. This file makes that safe.

// usable returns s or, if it has a nil where the rules expect a value, a copy without it.
func usable(s *stream.Stream) *stream.Stream {
	if s == nil {
		s = new(stream.Stream)
	}
	hasNil := func(c *stream.Choice) bool { return c == nil || slices.Contains(c.Calls, nil) }
	lacksRule := func(f stream.Finding) bool { return f.Rule == nil }
	isSound := s.Exchange != nil && !slices.ContainsFunc(s.Choices, hasNil) &&
		!slices.ContainsFunc(s.Findings, lacksRule) && s.Complete == (s.Status == stream.StatusComplete)
	if isSound {
		return s
	}

	mended := *s
	if s.Exchange == nil {
		mended.Exchange = new(stream.Exchange)
	}
	if s.Status == "" && s.Complete {
		mended.Status = stream.StatusComplete
	}
	mended.Complete = mended.Status == stream.StatusComplete
	mended.Findings = slices.DeleteFunc(slices.Clone(s.Findings), lacksRule)
	mended.Choices = nil
	for _, c := range s.Choices {
		if c != nil {
			choice := *c
			choice.Calls = slices.DeleteFunc(slices.Clone(c.Calls), func(call *stream.Call) bool { return call == nil })
			mended.Choices = append(mended.Choices, &choice)
		}
	}
	return &mended
}

// checkStatus keeps a stream from passing that is not complete, and has none of the reader's findings to say so.
func (r *review) checkStatus() {
	wasRead := r.Evidence != 0 || len(r.Findings) > 0
	switch {
	case wasRead:
	case r.Status == stream.StatusRefused:
		r.flag(assemble.Refused, r.end(), "the server answered with an error"+r.errorText())
	case r.Status == stream.StatusFailed, r.Error != nil:
		r.flag(assemble.StreamError, r.end(), "the stream failed"+r.errorText())
	case r.Status != stream.StatusComplete && r.Status != stream.StatusUnknown:
		r.flag(assemble.StreamCut, r.end(), "the stream is not complete")
	}
}

func (r *review) errorText() string {
	if r.Error == nil {
		return ""
	}
	return ": " + r.Error.String()
}
