package clientprobe

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/request"
)

const asClient = "as-client"

// TestMain lets the test binary be the command: as-client DIALECT TRAIT...
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == asClient {
		log.SetFlags(0)
		testClient{stream.Dialect(os.Args[2]), os.Args[3:]}.run()
		return
	}
	m.Run()
}

// A testClient is an agent loop in any dialect. It is right, but for what its traits say.
type testClient struct {
	dialect stream.Dialect
	traits  []string
}

func (c testClient) is(trait string) bool { return slices.Contains(c.traits, trait) }

func (c testClient) run() {
	if c.is("asks-for-a-title") {
		title := request.Prompt("A title, please")
		title.Stream = true
		if c.is("always-sends-tools") {
			title.Tools = []stream.Tool{{Name: "get_weather"}}
		}
		fmt.Println(c.ask(title).Choices[0].Content)
	}
	r := request.Prompt("What is the weather?")
	r.Stream = !c.is("does-not-stream")
	if !c.is("has-no-tools") {
		r.Tools = []stream.Tool{{Name: "get_weather", Schema: orDefault(nil)}}
	}
	r.OneCall = c.is("wants-one-call")
	if c.is("demands-calls") {
		r.ToolChoice = stream.ToolsRequired
	}
	c.converse(r)
	if c.is("asks-two-questions") {
		r.Messages = append(r.Messages, request.Prompt("And tomorrow?").Messages...)
		c.converse(r)
	}
	if c.is("always-fails") || c.is("demands-calls") {
		log.Fatal("EOFError: no more input")
	}
}

func (c testClient) converse(r *stream.Request) {
	for range 3 {
		s := c.ask(r)
		isWhole := s.Complete && s.Choices[0].Outcome != stream.HitLimit
		switch {
		case isWhole, c.is("accepts-anything"):
		case c.is("retries"):
			continue
		case c.is("falls-back"):
			r.Model = "another"
			continue
		case c.is("hangs"):
			time.Sleep(time.Minute)
		case c.is("swallows-failures"):
			return
		case c.is("apologises"):
			fmt.Println("Sorry.")
			return
		default:
			log.Fatal("Error: the reply is not whole")
		}
		choice := s.Choices[0]
		c.print(choice.Content.String())
		c.addTurn(r, s)
		if len(choice.Calls) == 0 || c.is("ignores-calls") {
			break
		}
	}
}

func (c testClient) print(text string) {
	switch {
	case c.is("is-silent"):
	case c.is("prints-the-end"):
		fmt.Println(text[max(0, len(text)-200):])
	case c.is("draws-a-box"):
		fmt.Println("│", strings.ReplaceAll(text, " ", " │\n│ "), "│")
	default:
		fmt.Println(text)
	}
}

func (c testClient) addTurn(r *stream.Request, s *stream.Stream) {
	choice := s.Choices[0]
	if c.is("drops-reasoning") {
		isReasoning := func(p stream.Part) bool { return p.Kind == stream.PartReasoning }
		choice.Parts = slices.DeleteFunc(choice.Parts, isReasoning)
		choice.Reasoning = stream.Text{}
		r.NoStore = true
	}
	message := inspect.Message(s, choice)
	if c.is("edits-text") {
		message = bytes.ReplaceAll(message, []byte("ferry"), []byte("boat"))
	}
	if c.is("renames-calls") {
		message = bytes.ReplaceAll(message, []byte(madeUpTool), []byte("invalid"))
	}
	r.Messages = append(r.Messages, stream.Message{Raw: message})
	if c.is("stores-history") {
		r.Messages = nil
		r.PreviousID = s.ID
	}
	results := stream.Message{Role: stream.RoleTool}
	for _, call := range choice.Calls {
		if c.is("knows-only-its-tools") && call.Name != "get_weather" {
			log.Fatal("KeyError: ", call.Name)
		}
		results.Parts = append(results.Parts, stream.Part{Kind: stream.PartResult, CallID: call.ID, Text: "Fog"})
	}
	if c.is("answers-one-call") {
		results.Parts = results.Parts[:1]
	}
	if len(results.Parts) > 0 {
		r.Messages = append(r.Messages, results)
	}
}

func (c testClient) ask(r *stream.Request) *stream.Stream {
	d := dialect.Named(c.dialect)
	body, err := d.Requests.Write(r)
	if err != nil {
		log.Fatal(err)
	}
	address := os.Getenv("OPENAI_BASE_URL") + d.Script.Path
	response, err := http.Post(address, "application/json", bytes.NewReader(body.JSON()))
	if err != nil {
		log.Fatal(err)
	}
	defer response.Body.Close()
	streamed, _ := io.ReadAll(response.Body) // a reset shows as a stream that is not complete
	streams, err := inspect.ReadAll(strings.NewReader(c.misread(string(streamed))), inspect.Options{})
	if err != nil {
		log.Fatal("Error: ", err)
	}
	return streams[0]
}

// misread gives the body that a flawed reader would take this one for.
func (c testClient) misread(body string) string {
	var read strings.Builder
	hitLimit := strings.Contains(body, `"max_tokens"`)
	for line := range strings.Lines(body) {
		event := payload.JSON(strings.TrimPrefix(line, "data:")).Value()
		finish := event.Get("choices").First().Get("finish_reason")
		switch {
		case c.is("wants-a-space") && strings.HasPrefix(line, "data:{"):
			continue
		case c.is("closes-json") && finish.Is("length"):
			line = strings.Replace(line, "{}", `{"tool_calls":[{"index":1,"function":{"arguments":"\"}"}}]}`, 1)
		case c.is("empties-arguments") && hitLimit && event.Get("delta").Get("partial_json").Exists():
			continue
		case c.is("trims-deltas"):
			line = strings.Replace(line, `"content":" `, `"content":"`, 1)
		case c.is("stops-at-the-finish") && finish.NonEmpty():
			line = strings.Replace(line, string(event.Get("choices").First().Get("delta").Raw()), "{}", 1)
		}
		read.WriteString(line)
	}
	return read.String()
}
