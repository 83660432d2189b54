package recording

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/payload"
)

// namesExchanges reports whether broken JSON begins as a HAR file or a cassette does.
func namesExchanges(text []byte) bool {
	const enough = 400
	start := bytes.ToLower(text[:min(len(text), enough)])
	has := func(name string) bool { return bytes.Contains(start, []byte(name)) }
	isHAR := has(`"log"`) && has(`"creator"`)
	listsRequests := has(`"request`) && (has(`"entries"`) || has(`interactions"`))
	return isHAR || listsRequests
}

// wholeExchangesOf returns what is whole of a recording in JSON that is truncated or damaged.
func wholeExchangesOf(text []byte) payload.Value {
	if !bytes.Contains(text, []byte(`equest`)) {
		return payload.Value{}
	}
	return payload.JSON(closeAfterWholeElements(text)).Value()
}

// damageOf returns the error for such a recording.
func damageOf(f *frame.Frame) error {
	line := f.Line
	problem := "it is not JSON"
	if len(f.Faults) > 0 {
		fault := f.Faults[len(f.Faults)-1]
		line = fault.Line
		problem = strings.NewReplacer("the payload", "it", "the event", "it").Replace(fault.Message)
	}
	return fmt.Errorf("it looks like a HAR file or a cassette, but at line %d %s", line, problem)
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
