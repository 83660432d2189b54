package input

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
)

// readCutContainer reads the whole exchanges of a JSON container that is cut off or damaged,
// and reports whether the frame was one.
func (t *text) readCutContainer(f *frame.Frame) bool {
	const enough = 400
	start := bytes.ToLower(f.Data[:min(len(f.Data), enough)])
	namesList := slices.ContainsFunc([]string{`"creator"`, `"entries"`, `interactions"`}, func(name string) bool {
		return bytes.Contains(start, []byte(name))
	})
	found := 0
	if namesList || bytes.Contains(f.Data, []byte(`"request"`)) {
		found = t.readContainer(payload.JSON(closeAfterWholeElements(f.Data)).Value(), newJSONSource(f))
	}
	if found == 0 && (!namesList || hasChunkMark(start)) {
		return false
	}
	line := f.Line
	problem := "it is not JSON"
	if len(f.Faults) > 0 {
		fault := f.Faults[len(f.Faults)-1]
		line = fault.Line
		problem = strings.NewReplacer("the payload", "it", "the event", "it").Replace(fault.Message)
	}
	t.in.fail(fmt.Errorf("it looks like a HAR file or a cassette, but at line %d %s", line, problem))
	return true
}

// closeAfterWholeElements makes JSON of a text that breaks off inside a list, by ending
// it after the last whole element of the outermost list. It returns nil if there is none.
func closeAfterWholeElements(text []byte) []byte {
	decoder := jsontext.NewDecoder(bytes.NewReader(text),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	end := 0
	objects := 0
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		if token.Kind() != '[' {
			continue
		}
		objects = decoder.StackDepth() - 1
		end = int(decoder.InputOffset())
		for decoder.PeekKind() != ']' && decoder.SkipValue() == nil {
			end = int(decoder.InputOffset())
		}
		if decoder.StackDepth() > objects+1 || decoder.PeekKind() != ']' {
			break
		}
	}
	if end == 0 {
		return nil
	}
	return slices.Concat(text[:end], []byte("]"), bytes.Repeat([]byte("}"), objects))
}
