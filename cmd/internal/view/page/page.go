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
	//go:embed panel.html
	panel string
)

// Draw writes a whole page. An error in writing stays with the screen.
func Draw(screen *term.Screen, document view.Document) error {
	w := &writer{screen: screen, numbers: map[*view.Chunk]int{}, level: 2}
	w.head(document.Title)

	w.open("header", "class", "top")
	w.element("b", "ssescope")
	w.element("h1", document.Title)
	w.close("header")

	w.open("div", "class", "page")
	w.open("main")
	w.main(document.Blocks)
	w.element("footer", "Written by ssescope "+document.Version+". This file makes no request.")
	w.close("main")
	if len(w.chunks) > 0 {
		w.markup(panel)
	}
	w.close("div")

	if err := w.chunkData(); err != nil {
		return err
	}
	w.markup("<script>" + script + "</script>\n</body>\n</html>\n")
	return nil
}

// head writes a policy that allows the page's own style and script, and no request at all.
func (w *writer) head(title string) {
	policy := "default-src 'none'; style-src " + hashOf(style) + "; script-src " + hashOf(script) +
		"; img-src data:; base-uri 'none'; form-action 'none'"

	w.markup("<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n")
	w.markup(`<meta http-equiv="Content-Security-Policy" content="` + policy + "\">\n")
	w.open("meta", "name", "viewport", "content", "width=device-width, initial-scale=1")
	w.open("link", "rel", "icon", "href", "data:,")
	w.element("title", title)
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
	w.card(conclusion)
	hasIndex := len(sections) > 1
	if hasIndex {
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
		w.card(loose)
		loose = nil
		number++
		w.topSection(section, number, hasIndex)
	}
	w.card(loose)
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
	for start > 0 && is[view.Verdict](blocks[start-1]) {
		start--
	}
	for i, block := range slices.Backward(blocks) {
		if is[view.Section](block) {
			if i+1 < len(blocks) && is[view.Verdict](blocks[i+1]) {
				start = i + 1
			}
			break
		}
	}
	return blocks[:start], blocks[start:]
}

func is[Kind view.Block](block view.Block) bool {
	_, isKind := block.(Kind)
	return isKind
}

func (w *writer) card(blocks []view.Block) {
	if len(blocks) > 0 {
		w.wrapped("card", blocks)
	}
}
