package render

import (
	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect/stream"
)

// A ContentView writes the answers' text alone. A newline separates two answers.
// In a pipe the text is exact; on a terminal its control characters are escaped.
type ContentView struct {
	*term.Screen
	Follows bool // something has been written before

	following *stream.Text
	shown     int
	waiting   []*stream.Stream // final, but in the way of the one that is being followed
}

// Event writes what an open stream has added, if no other is being written.
func (v *ContentView) Event(s *stream.Stream, _ *stream.Event) {
	for _, c := range s.Choices[:min(1, len(s.Choices))] {
		if c.Index == 0 && (v.following == &c.Content || v.following == nil && c.Content.Len() > 0) {
			v.write(&c.Content, c.Content.Bytes())
		}
	}
}

// Stream writes the rest of a final stream.
func (v *ContentView) Stream(s *stream.Stream) {
	v.waiting = append(v.waiting, s)
	for _, c := range s.Choices {
		if v.following == &c.Content {
			v.waiting = append([]*stream.Stream{s}, v.waiting[:len(v.waiting)-1]...)
			v.finish(&c.Content)
			v.drain(&c.Content)
			return
		}
	}
	if v.following == nil {
		v.drain(nil)
	}
}

func (v *ContentView) drain(written *stream.Text) {
	for _, s := range v.waiting {
		for _, c := range s.Choices {
			if &c.Content != written && c.Content.Len() > 0 {
				v.finish(&c.Content)
			}
		}
	}
	v.waiting = nil
}

func (v *ContentView) finish(t *stream.Text) {
	if v.write(t, t.Bytes()); v.Terminal {
		v.Println()
	}
	v.following = nil
}

func (v *ContentView) write(t *stream.Text, ready []byte) {
	if v.following != t {
		if v.Follows && !v.Terminal {
			v.Println()
		}
		v.following, v.shown, v.Follows = t, 0, true
	}
	if len(ready) <= v.shown {
		return
	}
	if v.Terminal {
		v.WriteString(term.Block(string(ready[v.shown:])))
	} else {
		v.Write(ready[v.shown:])
	}
	v.shown = len(ready)
}
