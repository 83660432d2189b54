// Package page draws a description as one HTML file that makes no request.
package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"slices"

	"github.com/ssescope/ssescope/cmd/internal/term"
	"github.com/ssescope/ssescope/cmd/internal/view"
)

var (
	//go:embed page.css
	style string
	//go:embed page.js
	script string
	//go:embed live.js
	liveScript string
	//go:embed panel.html
	panel string
)

// Draw writes a whole page. An error in writing stays with the screen.
func Draw(screen *term.Screen, document view.Document) error {
	w := &writer{screen: screen, numbers: map[*view.Chunk]int{}, level: 2, full: document.Full}
	w.head(document)

	w.open("header", "class", "top")
	w.element("b", "ssescope")
	w.element("h1", document.Title)
	footer := "Written by ssescope " + document.Version + ". This file makes no request."
	if document.Live {
		w.element("span", "live", "id", "live", "class", "badge good", "role", "status")
		footer = "Served by ssescope " + document.Version + ". This page asks only for itself."
	}
	w.close("header")

	w.open("div", "class", "page")
	w.open("main")
	w.main(document.Blocks)
	w.element("footer", footer)
	w.close("main")
	// Where only findings lead to chunks, the panel takes no room until one is chosen.
	class := "card on-demand"
	if w.hasPieces {
		class = "card"
	}
	w.open("aside", "id", "panel", "class", class, "aria-label", "The chosen event", "tabindex", "-1")
	w.markup(panel)
	w.close("aside")
	w.close("div")

	err := w.chunkData()
	if err != nil {
		return err
	}
	w.markup("<script>" + scriptOf(document) + "</script>\n</body>\n</html>\n")
	return nil
}

func scriptOf(document view.Document) string {
	if document.Live {
		return script + liveScript
	}
	return script
}

// head writes a policy that allows the page's own style and script, and no request but a live page's for itself.
func (w *writer) head(document view.Document) {
	policy := "default-src 'none'; style-src " + hashOf(style) + "; script-src " + hashOf(scriptOf(document)) +
		"; img-src data:; base-uri 'none'; form-action 'none'"
	if document.Live {
		policy += "; connect-src 'self'"
	}

	w.markup("<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n")
	w.markup(`<meta http-equiv="Content-Security-Policy" content="` + policy + "\">\n")
	w.open("meta", "name", "viewport", "content", "width=device-width, initial-scale=1")
	w.open("link", "rel", "icon", "href", "data:,")
	w.element("title", document.Title)
	w.markup("\n<style>" + style + "</style>\n</head>\n<body>\n")
}

func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// main writes the conclusion, the index, and then a card for each section.
func (w *writer) main(blocks []view.Block) {
	blocks = flatten(blocks)
	body, conclusion := splitConclusion(blocks)

	var sections []view.Section
	for _, block := range body {
		if section, isSection := block.(view.Section); isSection {
			sections = append(sections, section)
		}
	}
	w.anchors = anchorsOf(sections)
	w.card("card conclusion", conclusion)
	w.hasIndex = len(sections) > 1
	if w.hasIndex {
		w.index(sections)
	}

	number := 0
	var loose []view.Block
	for _, block := range body {
		section, isSection := block.(view.Section)
		if !isSection {
			loose = append(loose, block)
			continue
		}
		w.card("card", loose)
		loose = nil
		number++
		w.section(section, anchor(number))
	}
	w.card("card", loose)
}

// flatten drops the gaps, and unwraps the blocks that are for a page only.
func flatten(blocks []view.Block) []view.Block {
	var flat []view.Block
	for _, block := range blocks {
		switch block := block.(type) {
		case view.Gap:
		case view.PageOnly:
			flat = append(flat, flatten(block)...)
		default:
			flat = append(flat, block)
		}
	}
	return flat
}

// splitConclusion takes off the verdicts that end a document, or a verdict that follows its last section
// with all that comes after it. A terminal is read from its end, but a page from its top.
func splitConclusion(blocks []view.Block) (body, conclusion []view.Block) {
	start := len(blocks)
	for start > 0 && view.Is[view.Verdict](blocks[start-1]) {
		start--
	}
	for i, block := range slices.Backward(blocks) {
		if view.Is[view.Section](block) {
			if i+1 < len(blocks) && view.Is[view.Verdict](blocks[i+1]) {
				start = i + 1
			}
			break
		}
	}
	return blocks[:start], blocks[start:]
}

func (w *writer) card(class string, blocks []view.Block) {
	if len(blocks) > 0 {
		w.wrapped(class, blocks)
	}
}
