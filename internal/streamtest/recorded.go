package streamtest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/ssescope/ssescope/internal/payload"
)

// A Recorded describes a log of recorded streams, which come again and again under fresh ids.
type Recorded struct {
	Folder  string // holds DIALECT/PROVIDER/NAME.sse
	Dialect string
	Form    LogForm
	Bytes   int
}

// A LogForm is a way to write the lines of a stream into a log.
type LogForm string

// The forms. The last two give each line a time and a request id.
const (
	AsSSE        LogForm = "SSE"
	BehindPrefix LogForm = "behind a log prefix"
	InJSONLines  LogForm = "quoted in JSON lines"
)

// RecordedLogs lists the logs that speed is measured on.
func RecordedLogs(folder string, bytes int) []Recorded {
	return []Recorded{
		{folder, "openai-chat", AsSSE, bytes},
		{folder, "anthropic", AsSSE, bytes},
		{folder, "openai-responses", AsSSE, bytes},
		{folder, "gemini", AsSSE, bytes},
		{folder, "openai-chat", BehindPrefix, bytes},
		{folder, "openai-chat", InJSONLines, bytes},
	}
}

func (r Recorded) String() string { return r.Dialect + ", " + string(r.Form) }

// serialMark stands at the end of each id of a recording, until the serial number of a copy takes its place.
const serialMark = "\x00"

// Write writes the log.
func (r Recorded) Write(w io.Writer) error {
	recordings, err := r.load()
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w) // It keeps its first error for Flush.
	clock := logStart()
	for serial, written := 0, 0; written < r.Bytes; serial++ {
		request := fmt.Sprintf("%06x", serial)
		body := strings.ReplaceAll(recordings[serial%len(recordings)], serialMark, request)
		for line := range strings.Lines(body) {
			clock = clock.Add(3 * time.Millisecond)
			logged := r.Form.logLine(line, clock, request)
			out.WriteString(logged)
			written += len(logged)
		}
	}
	return out.Flush()
}

func (r Recorded) load() ([]string, error) {
	paths, _ := filepath.Glob(filepath.Join(r.Folder, r.Dialect, "*", "*.sse"))
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s holds no recordings of %s", r.Folder, r.Dialect)
	}
	idMember := regexp.MustCompile(`"(?:id|responseId)": ?"([^"\\]{6,})"`)
	var recordings []string
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		body := strings.TrimRight(string(data), "\r\n") + "\n\n"
		for _, found := range idMember.FindAllStringSubmatch(body, -1) {
			id := found[1]
			body = strings.ReplaceAll(body, `"`+id+`"`, `"`+id+serialMark+`"`)
		}
		recordings = append(recordings, body)
	}
	return recordings, nil
}

func (f LogForm) logLine(line string, at time.Time, request string) string {
	if f == AsSSE {
		return line
	}
	text := strings.TrimRight(line, "\r\n")
	if text == "" {
		return ""
	}
	stamp := at.Format("2006-01-02T15:04:05.000Z")
	if f == BehindPrefix {
		return stamp + " INFO request_id=r" + request + " " + text + "\n"
	}
	const record = `{"time":%q,"level":"info","request_id":"r%s","msg":%s}` + "\n"
	return fmt.Sprintf(record, stamp, request, payload.Quote(text))
}
