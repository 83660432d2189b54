package shrink

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/examples"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/samples"
	"github.com/ssescope/ssescope/validate"
)

// A planter puts unique strings and numbers into texts, with no knowledge of any declaration.
type planter struct {
	count int
}

var planted = regexp.MustCompile(`Quill\d+|918273\d+`)

func (p *planter) word() string {
	p.count++
	return fmt.Sprint("Quill", p.count)
}

func (p *planter) number() string {
	p.count++
	return fmt.Sprint("918273", p.count)
}

// data returns JSON whose names are those of the protocols, as a tool's result may be.
func (p *planter) data() string {
	return fmt.Sprintf(`{"type":%q,"reason":%q,"index":%s,"usage":{"total_tokens":%s},%q:[%s]}`,
		p.word(), p.word(), p.number(), p.number(), p.word(), p.number())
}

// The protocols' counts, which are kept by design.
var countName = regexp.MustCompile(`(?i)index|token|count|number|code|status|requests|units|^n$|` +
	`temperature|top_?[pk]|seed|penalty|budget|num_|logprobs|max_|timeout|finishReason`)

// variants returns a value in all the ways in which one place of it can hold something planted.
func (p *planter) variants(v payload.Value, isInCount bool) []string {
	all := []string{`"` + p.word() + `"`, p.data()}
	if !isInCount {
		all = append(all, p.number())
	}
	raw := string(v.Raw())
	switch {
	case v.Kind() == payload.String:
		all = append(all, raw[:len(raw)-1]+" "+p.word()+`"`)
	case v.Kind() == payload.Object && v.NonEmpty():
		all = append(all, fmt.Sprintf(`{%q:%s,%s`, p.word(), p.data(), raw[1:]))
	}
	for child := range v.Children() {
		start := child.Offset() - v.Offset()
		for _, variant := range p.variants(child, countName.MatchString(child.Name())) {
			all = append(all, raw[:start]+variant+raw[start+len(child.Raw()):])
		}
	}
	return all
}

// inputs yields each sample and each rule's failing example.
func inputs(t *testing.T, visit func(name string, text []byte, options inspect.Options)) {
	for _, sample := range samples.List() {
		text, err := samples.Read(sample.Name)
		if err != nil {
			t.Fatal(err)
		}
		visit(sample.Name, text, inspect.Options{KeepWire: true})
	}
	for _, rule := range validate.Rules() {
		example := examples.Of(rule).Bytes()
		options := inspect.Options{KeepWire: true, Request: example.Request, Handling: example.Handling}
		visit(rule.ID, example.Failing, options)
	}
}

// scrubbed replaces all that shrink takes for private, as it does where the finding rests on none of it.
func scrubbed(e exchange) string {
	c := testCase{exchanges: []exchange{e}}
	v := vocabularyOf(c)
	v.set(v.words, short)
	e = c.withTexts(v.rewrite).last()
	return fmt.Sprint(e.url, e.header, string(e.request), decoded(bytes.Join(e.wires(), nil)))
}

var encodedEvent = regexp.MustCompile(`"bytes":"([^"]*)"`)

// decoded adds to some frames the events that they hold in base64.
func decoded(wire []byte) string {
	for _, match := range encodedEvent.FindAllSubmatch(wire, -1) {
		wire, _ = base64.StdEncoding.AppendDecode(slices.Clip(wire), match[1])
	}
	return string(wire)
}

// Planted data may put a count where the protocol has one. TestAToolsDataKeepsNoneOfItsNumbers looks at the others.
var countInItsPlace = regexp.MustCompile(`"(index|total_tokens)":918273\d+`)

func TestNothingPlantedAtAnyPlaceIsTakenForStructure(t *testing.T) {
	var p planter
	places := 0
	isTried := map[string]bool{}
	check := func(name string, e exchange) {
		places++
		text := scrubbed(e)
		if found := planted.FindString(countInItsPlace.ReplaceAllString(text, "")); found != "" {
			t.Errorf("%s: %s is in %s", name, found, text)
		}
	}
	values := regexp.MustCompile(`:"[^"]*"|\d`)
	variantsOf := func(v payload.Value, kind string) []string {
		// Most events differ from an earlier one only in their values.
		layout := kind + v.Get("type").Str() + values.ReplaceAllString(string(v.Raw()), "")
		if isTried[layout] || len(v.Raw()) > 2000 {
			return nil
		}
		isTried[layout] = true
		return p.variants(v, false)
	}

	inputs(t, func(name string, text []byte, options inspect.Options) {
		for _, whole := range exchangesOf(text, options) {
			for _, variant := range variantsOf(payload.JSON(whole.request).Value(), whole.url) {
				e := whole
				e.events = nil
				e.request = []byte(variant)
				e.url = "https://" + p.word() + ".example/" + p.number()
				e.header = stream.Header{p.word(): p.word(), "content-type": "text/event-stream; " + p.word()}
				check(name, e)
			}
			for _, each := range whole.events {
				e := whole
				e.request = nil
				var variants []string
				e.changeDocument(each.data, func(v payload.Value) []byte {
					variants = variantsOf(v, fmt.Sprintf("%p", e.replyFields))
					return v.Raw()
				})
				for i, variant := range variants {
					data := e.changeDocument(each.data, func(payload.Value) []byte { return []byte(variant) })
					e.events = []event{{data: p.frame(e, data, i)}}
					check(name, e)
				}
			}
		}
	})
	if places < 10_000 {
		t.Errorf("only %d places were tried", places)
	}
}

// frame plants in an event's framing, and sometimes breaks the event.
func (p *planter) frame(e exchange, wire []byte, turn int) []byte {
	if e.isBinary {
		addHeaders := func(headers []byte) []byte {
			return fmt.Appendf(nil, `{%q:%q,":error-message":%q,%s`, p.word(), p.word(), p.word(), headers[1:])
		}
		return e.carrier.Binary.Rewrite(wire, addHeaders, bytes.Clone)
	}
	switch turn % 4 {
	case 0:
		const fields = ": %s\nevent: %s\nid: %s\nretry: %s\n%s: %s\n%s"
		return fmt.Appendf(nil, fields, p.word(), p.word(), p.number(), p.number(), p.word(), p.word(), wire)
	case 1:
		return wire[:turn*31%len(wire)]
	case 2:
		return bytes.Replace(wire, []byte(","), []byte(",,"), 1+turn%3)
	}
	return wire
}

func exchangesOf(text []byte, options inspect.Options) []exchange {
	collector, _ := NewCollector(Goal{}, 2) // which keeps each stream of its first input
	inspect.Read(bytes.NewReader(text), options, collector.Observer(0))
	var exchanges []exchange
	for _, each := range collector.upstream.inOrder {
		findRequestFields(&each.exchange)
		exchanges = append(exchanges, each.exchange)
	}
	return exchanges
}

func TestAToolsDataKeepsNoneOfItsNumbers(t *testing.T) {
	var p planter
	for _, text := range []string{
		`{"model":"m","messages":[{"role":"tool","tool_call_id":"c","content":DATA}]}`,
		`{"contents":[{"role":"user","parts":[{"functionResponse":{"name":"f","response":DATA}}]}]}`,
		`data: {"type":"start"}` + "\n\n" +
			`data: {"type":"tool-output-available","toolCallId":"c","output":DATA}` + "\n\n",
		`data: {"type":"RUN_STARTED","threadId":"t","runId":"r"}` + "\n\n" +
			`data: {"type":"STATE_SNAPSHOT","snapshot":DATA}` + "\n\n",
		`data: {"choices":[{"delta":{"content":"a"}}],"vendor":DATA}` + "\n\n: DATA\n\n",
		`data: {"choices":[{"delta":{"content":"a"}}]}` + "\n\n" + `data: {"choices":[,DATA]}` + "\n\n",
	} {
		text = strings.ReplaceAll(text, "DATA", p.data())
		exchanges := exchangesOf([]byte(text), inspect.Options{KeepWire: true})
		if len(exchanges) != 1 {
			t.Fatalf("%s has %d streams", text, len(exchanges))
		}
		if got := scrubbed(exchanges[0]); planted.MatchString(got) {
			t.Errorf("got %s", got)
		}
	}
}

// Whatever a finding rests on may stay, but then it must be announced.
func TestNothingPlantedSurvivesUnannounced(t *testing.T) {
	t.Parallel()
	var p planter
	stringValue := regexp.MustCompile(`(\\?":\s*\\?"[\w .-]*)(\\?")`)
	objectStart := regexp.MustCompile(`\{(\\?")`)
	plantings := []func(text string) string{
		func(text string) string {
			return objectStart.ReplaceAllStringFunc(text, func(start string) string {
				return "{" + strings.ReplaceAll(`"`+p.word()+`":`+p.data(), `"`, start[1:]) + "," + start[1:]
			})
		},
	}
	for share := range 2 {
		plantings = append(plantings, func(text string) string {
			n := 0
			return stringValue.ReplaceAllStringFunc(text, func(value string) string {
				n++
				if n%5 != share {
					return value
				}
				return stringValue.ReplaceAllString(value, "${1} "+p.word()+"${2}")
			})
		})
	}
	shrunk := 0
	inputs(t, func(name string, text []byte, options inspect.Options) {
		for _, plant := range plantings {
			input := []byte(plant(string(text)))
			collector, _ := NewCollector(Goal{}, 1)
			inspect.Read(bytes.NewReader(input), options, collector.Observer(0))
			if collector.target == nil {
				continue
			}
			result, err := collector.Shrink(t.Context(), Options{File: func() ([]byte, error) { return input, nil }})
			if err != nil {
				continue
			}
			shrunk++
			announced := planted.FindAllString(fmt.Sprint(result.Stayed), -1)
			for _, word := range planted.FindAllString(fmt.Sprint(string(result.Text), result.Issue("")), -1) {
				if !slices.Contains(announced, word) {
					t.Errorf("%s: %s is in\n%s", name, word, result.Text)
					break
				}
			}
		}
	})
	if shrunk < 300 {
		t.Errorf("only %d inputs were shrunk", shrunk)
	}
}
