package inspectcmd

import (
	"bytes"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/inspect/stream"
)

// Content writes the answers' text alone, with a newline between two answers.
// In a pipe the text is exact. On a terminal its control characters are spelled out.
type Content struct {
	Screen  *term.Screen
	Follows bool // something has been written before

	followed *stream.Stream // the open stream whose text is being written
	text     *stream.Text   // of its first choice
	written  []byte
	waiting  []*stream.Stream // final, but they must not interrupt the followed stream
}

// Event writes what an open stream has added, unless another is being written.
func (c *Content) Event(s *stream.Stream, _ *stream.Event) {
	if c.followed == nil && len(s.Choices) > 0 {
		first := s.Choices[0]
		if first.Index == 0 && first.Content.Len() > 0 {
			c.followed = s
			c.text = &first.Content
			c.beginAnswer()
		}
	}
	if c.followed == s && c.text.Len() > len(c.written) {
		added := c.text.Bytes()[len(c.written):]
		c.write(added)
		c.written = append(c.written, added...)
	}
}

// Stream writes a final stream, or the rest of it.
func (c *Content) Stream(s *stream.Stream) {
	if c.followed != nil && c.followed != s {
		c.waiting = append(c.waiting, s)
		return
	}

	var finished *stream.Text
	if c.followed == s {
		// If the server took back what was written, the final text follows as an answer of its own.
		if rest, continues := bytes.CutPrefix(c.text.Bytes(), c.written); continues {
			c.write(rest)
			finished = c.text
		}
		c.endAnswer()
	}
	for _, final := range append([]*stream.Stream{s}, c.waiting...) {
		for _, choice := range final.Choices {
			if &choice.Content != finished && choice.Content.Len() > 0 {
				c.beginAnswer()
				c.write(choice.Content.Bytes())
				c.endAnswer()
			}
		}
	}
	*c = Content{Screen: c.Screen, Follows: c.Follows}
}

func (c *Content) beginAnswer() {
	if c.Follows && !c.Screen.Terminal {
		c.Screen.Println()
	}
	c.Follows = true
}

func (c *Content) endAnswer() {
	if c.Screen.Terminal {
		c.Screen.Println()
	}
}

func (c *Content) write(text []byte) {
	if c.Screen.Terminal {
		c.Screen.WriteString(term.Block(string(text)))
	} else {
		c.Screen.Write(text)
	}
}
