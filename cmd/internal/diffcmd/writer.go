package diffcmd

import (
	"iter"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/cmd/internal/view/describe"
	"github.com/ssescope/ssescope/cmd/internal/view/page"
	"github.com/ssescope/ssescope/diff"
)

// A Writer writes the result of a run in one format. One of its methods is called, once.
type Writer interface {
	// Pairs writes comparisons as they come. Of several, a format for people shows only those that differ.
	Pairs(comparisons iter.Seq[Comparison], areSeveral bool) error
	// Survey writes a comparison of whole inputs.
	Survey(*Survey) error
	// Lone writes the streams of the only input that could be read.
	Lone(iter.Seq[*diff.Track]) error
}

// NewJSONWriter returns a writer of JSON lines. Its errors stay with the screen.
func NewJSONWriter(screen *term.Screen) Writer { return jsonWriter{screen} }

type jsonWriter struct{ screen *term.Screen }

func (w jsonWriter) Pairs(comparisons iter.Seq[Comparison], _ bool) error {
	for c := range comparisons {
		c.writeJSON(w.screen)
	}
	return nil
}

func (w jsonWriter) Survey(s *Survey) error {
	s.writeJSON(w.screen)
	return nil
}

func (w jsonWriter) Lone(tracks iter.Seq[*diff.Track]) error {
	for track := range tracks {
		view.JSON(w.screen, track.Stream)
	}
	return nil
}

// NewTextWriter returns a writer for a format that can be drawn a few blocks at a time.
func NewTextWriter(screen *term.Screen, draw view.Draw, o Options) Writer {
	// A gateway's fault is mostly the same in every stream, and the summary counts them all.
	const maxSections = 10
	return &blockWriter{
		options:     o,
		maxSections: maxSections,
		write:       func(blocks ...view.Block) error { return draw(screen, view.Of(blocks...)) },
		finish:      func() error { return nil },
	}
}

// NewPageWriter returns a writer of one HTML page, which has the document's title.
func NewPageWriter(screen *term.Screen, draw view.Draw, document view.Document, o Options) Writer {
	o.Page = true
	document.Full = o.Unfold
	return &blockWriter{
		options:     o,
		maxSections: page.MostSections,
		write: func(blocks ...view.Block) error {
			document.Blocks = append(document.Blocks, blocks...)
			return nil
		},
		finish: func() error { return draw(screen, document) },
	}
}

type blockWriter struct {
	options     Options
	maxSections int
	write       func(...view.Block) error
	finish      func() error
}

func (w *blockWriter) writeLast(blocks []view.Block) error {
	if err := w.write(blocks...); err != nil {
		return err
	}
	return w.finish()
}

func (w *blockWriter) hasRoom(sections int) bool {
	return sections < w.maxSections || w.options.Unfold
}

func (w *blockWriter) Pairs(comparisons iter.Seq[Comparison], areSeveral bool) error {
	var total summary
	for c := range comparisons {
		if !areSeveral {
			return w.writeLast(c.blocks(w.options))
		}
		total.add(c)
		if !c.Differs() || !w.hasRoom(total.shown) {
			continue
		}
		total.addShown(c)
		if err := w.write(c.section(w.options), view.Gap{}); err != nil {
			return err
		}
	}
	return w.writeLast(total.blocks())
}

func (w *blockWriter) Survey(s *Survey) error { return w.writeLast(s.blocks()) }

func (w *blockWriter) Lone(tracks iter.Seq[*diff.Track]) error {
	shown := 0
	for track := range tracks {
		if !w.hasRoom(shown) {
			break
		}
		shown++
		section := describe.Options{}.Stream(track.Stream)
		if err := w.write(section, view.Gap{}); err != nil {
			return err
		}
	}
	return w.finish()
}
