package inspect_test

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/streamtest"
)

func TestMain(m *testing.M) { streamtest.Main(m) }

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

func read(t failer, input string) []*stream.Stream {
	t.Helper()
	streams, err := inspect.ReadAll(strings.NewReader(input), inspect.Options{})
	if err != nil {
		t.Fatalf("%v in\n%s", err, input)
	}
	return streams
}

func readOne(t failer, input string) *stream.Stream {
	t.Helper()
	streams := read(t, input)
	if len(streams) != 1 {
		t.Fatalf("there are %d streams:\n%s", len(streams), everything(streams, nil))
	}
	return streams[0]
}

// everything writes out all that reading gave.
func everything(streams []*stream.Stream, err error) string {
	text := fmt.Sprintln(err)
	for _, s := range streams {
		text += fmt.Sprintln(s.Number, s.Line, s.LastLine, s.Events, s.Dialect, s.ID, s.Model, s.Provider)
		text += fmt.Sprintln(" ", s.Evidence, streamtest.Said(s), s.Timing)
		if u := s.Usage; u != nil {
			text += fmt.Sprintln(" ", u.Position, u.Reasoning, u.Raw)
		}
		for _, f := range s.Findings {
			text += fmt.Sprintln(" ", f.Rule.ID, f.Position, f.Count, f.Message, f.Repair, f.Excerpt)
		}
		for _, c := range s.Choices {
			for _, joined := range []*stream.Text{&c.Content, &c.Reasoning} {
				for p := range joined.Pieces() {
					text += fmt.Sprint(p)
				}
			}
		}
		if dialect.Named(s.Dialect) != nil {
			text += string(dialect.Completion(s)) + "\n"
		}
	}
	return text
}

// cutReader gives its text in reads whose sizes go round a list.
type cutReader struct {
	text  string
	sizes []int
	turn  int
}

func (r *cutReader) Read(buffer []byte) (int, error) {
	if r.text == "" {
		return 0, io.EOF
	}
	size := min(len(r.text), r.sizes[r.turn%len(r.sizes)])
	n := copy(buffer, r.text[:size])
	r.text = r.text[n:]
	r.turn++
	return n, nil
}

// readSlowly reads in pieces and with an observer of events, which turns the fast path off.
func readSlowly(input string, sizes ...int) string {
	var streams []*stream.Stream
	err := inspect.Read(&cutReader{text: input, sizes: sizes}, inspect.Options{}, stream.Observer{
		Event:  func(*stream.Stream, *stream.Event) {},
		Stream: func(s *stream.Stream) { streams = append(streams, s) },
	})
	return everything(streams, err)
}

func readAtOnce(input string) string {
	return everything(inspect.ReadAll(strings.NewReader(input), inspect.Options{}))
}

func eachLine(text string, wrap func(i int, line string) string) string {
	var out strings.Builder
	for i, line := range strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n") {
		out.WriteString(wrap(i, line))
	}
	return out.String()
}

// logged writes each line with a format, in which %[1]s is a time and %[2]s the line.
func logged(format string, encode func(string) string) func(string) string {
	return func(text string) string {
		return eachLine(text, func(i int, line string) string {
			at := time.Date(2026, 3, 1, 23, 59, 59, 900e6, time.UTC).Add(time.Duration(i) * 10 * time.Millisecond)
			return fmt.Sprintf(format+"%.0[1]s\n", at.Format("2006-01-02T15:04:05.000Z"), encode(line))
		})
	}
}

func plain(text string) string { return text }

func eachPayload(text, separator string, wrap func(string) string) string {
	var all []string
	for _, m := range regexp.MustCompile(`(?m)^(?:data: ?)?(\{.*\})\r?$`).FindAllStringSubmatch(text, -1) {
		all = append(all, wrap(m[1]))
	}
	return strings.Join(all, separator)
}
