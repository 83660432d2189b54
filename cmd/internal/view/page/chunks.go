package page

import (
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
	"github.com/ssescope/ssescope/internal/excerpt"
)

const (
	maxChunks = 50_000 // past it, only chunks with a fault are kept
	// Of a chunk's data, the page keeps the start, each fault, and some context around it.
	bytesAtStart     = 4 << 10
	bytesOfFault     = 1 << 10
	bytesAroundFault = 256
	maxSummary       = 400
)

// refer returns the number by which the page's script finds a chunk, or "" if the page does not hold it.
func (w *writer) refer(chunk *view.Chunk) string {
	if chunk == nil {
		return ""
	}
	number, known := w.numbers[chunk]
	if !known {
		if len(w.chunks) >= maxChunks && len(chunk.Faults) == 0 && !w.full {
			return ""
		}
		number = len(w.chunks)
		w.numbers[chunk] = number
		w.chunks = append(w.chunks, chunk)
	}
	return strconv.Itoa(number)
}

// panelData is what page.js reads.
type panelData struct {
	Streams []string     `json:"streams"`
	Chunks  []panelChunk `json:"chunks"`
}

type panelChunk struct {
	Stream    int          `json:"stream,omitzero"` // an index in Streams
	Place     string       `json:"place"`
	Summary   string       `json:"summary"`
	Converted string       `json:"converted,omitempty"`
	Before    string       `json:"before,omitempty"`
	Data      []panelPiece `json:"data"`
	After     string       `json:"after,omitempty"`
	Faults    []panelPiece `json:"faults,omitempty"`
}

type panelPiece struct {
	Text  string `json:"text"`
	Class string `json:"class,omitempty"`
	Title string `json:"title,omitempty"` // the message of the fault that it marks
}

// chunkData writes every chunk that the page refers to, as JSON that no text can break out of.
func (w *writer) chunkData() error {
	data := panelData{Streams: []string{""}}
	streams := map[string]int{"": 0}
	for _, chunk := range w.chunks {
		if _, known := streams[chunk.Stream]; !known {
			streams[chunk.Stream] = len(data.Streams)
			data.Streams = append(data.Streams, term.Line(chunk.Stream))
		}
		shownAtStart := bytesAtStart
		if w.full {
			shownAtStart = len(chunk.Data)
		}
		object := panelChunk{
			Stream:    streams[chunk.Stream],
			Place:     term.Line(chunk.Place),
			Summary:   term.Line(excerpt.Shorten(chunk.Summary, maxSummary)),
			Converted: term.Line(chunk.ConvertedFrom),
			Before:    term.Block(chunk.Before),
			Data:      piecesOf(chunk, shownAtStart),
			After:     term.Block(chunk.After),
		}
		for _, fault := range chunk.Faults {
			object.Faults = append(object.Faults, panelPiece{
				Text:  term.Line(fault.Severity.String() + ": " + fault.Message),
				Class: string(view.SeverityTone(fault.Severity)),
			})
		}
		data.Chunks = append(data.Chunks, object)
	}
	w.open("script", "type", "application/json", "id", "chunks")
	err := json.MarshalWrite(w.screen, data, view.JSONOptions, jsontext.EscapeForHTML(true))
	if err != nil {
		return err
	}
	w.markup("</script>\n")
	return nil
}

// piecesOf cuts a chunk's data into what is shown plainly, what is marked, and what is left out.
func piecesOf(chunk *view.Chunk, shownUntil int) []panelPiece {
	faults := slices.DeleteFunc(slices.Clone(chunk.Faults), func(f view.Fault) bool { return f.End <= f.Start })
	if len(faults) == 0 && chunk.FieldEnd > chunk.FieldStart {
		faults = []view.Fault{{Start: chunk.FieldStart, End: chunk.FieldEnd}}
	}
	slices.SortStableFunc(faults, func(a, b view.Fault) int { return a.Start - b.Start })

	cutter := cutter{data: chunk.Data}
	for _, fault := range faults {
		if fault.Start-bytesAroundFault > shownUntil {
			cutter.show(shownUntil)
			cutter.leaveOut(fault.Start - bytesAroundFault)
		}
		cutter.show(fault.Start)
		end := min(fault.End, max(shownUntil, fault.Start+bytesOfFault))
		cutter.mark(end, fault)
		shownUntil = max(shownUntil, end+bytesAroundFault)
	}
	cutter.show(shownUntil)
	cutter.leaveOut(len(chunk.Data))
	return cutter.pieces
}

// A cutter moves forwards through data, and never stops inside a character.
type cutter struct {
	data   string
	offset int
	pieces []panelPiece
}

func (c *cutter) advance(end int) string {
	start := c.offset
	end = min(max(end, start), len(c.data))
	for end < len(c.data) && !utf8.RuneStart(c.data[end]) {
		end++
	}
	c.offset = end
	return c.data[start:end]
}

func (c *cutter) show(end int) {
	text := c.advance(end)
	if text != "" {
		c.pieces = append(c.pieces, panelPiece{Text: term.Block(text)})
	}
}

func (c *cutter) mark(end int, fault view.Fault) {
	text := c.advance(end)
	if text != "" {
		class := "field"
		if fault.Severity > 0 {
			class = "fault " + string(view.SeverityTone(fault.Severity))
		}
		c.pieces = append(c.pieces, panelPiece{Text: term.Block(text), Class: class, Title: term.Line(fault.Message)})
	}
}

func (c *cutter) leaveOut(end int) {
	text := c.advance(end)
	if text != "" {
		remark := term.Count(len(text), "byte") + " not shown; inspect --full has all"
		c.pieces = append(c.pieces, panelPiece{Text: remark, Class: "omitted"})
	}
}
