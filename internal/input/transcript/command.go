package transcript

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/input/log"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/route"
)

// A Command is a command of curl or of PowerShell that sends a request, and may go on over many lines. It is parsed
// as a shell would, and nothing in it is evaluated: a variable or a substitution stays as it was written.
type Command struct {
	// Request takes the request that the command sends, if it is one to a model.
	Request func(*stream.Exchange)

	held    frame.Held
	triedAt int  // the size at which the lines were last parsed
	isWhole bool // they hold all of the command
}

var (
	// commandStart matches the program and the start of an option or a URL. A prompt or a wrapper may come before.
	commandStart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[^'"{\n]{0,100}?[\s(/!>\x60])??(curl(?:\.exe)?|Invoke-RestMethod|Invoke-WebRequest)` +
			` +(?:[-'"$\\^\x60]|[\w.]+[:/])`)
	})
	// furtherPrompt matches what bash, PowerShell or zsh shows before a further line of a command.
	furtherPrompt = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:>>?|d?quote>|heredoc>) `) })
)

// CommandStart returns where a command begins in a line, or -1.
func CommandStart(line []byte) int {
	const enough = 200
	start := line[:min(len(line), enough)]
	namesProgram := bytes.Contains(start, []byte("curl")) || bytes.Contains(start, []byte("Invoke-"))
	if !namesProgram {
		return -1
	}
	match := commandStart().FindSubmatchIndex(start)
	if match == nil {
		return -1
	}
	return match[2]
}

// Continues reports whether a line may be more of the command. If a quote was never closed, its reply ends it.
func (c *Command) Continues(line []byte) bool {
	isReply := frame.HasPrefix(line, "data:") || frame.HasPrefix(line, "HTTP/") || frame.HasPrefix(line, "```")
	return !c.isWhole && !isReply && len(c.held.Text) < limit.EventBytes
}

// Add takes the first line, or one that continues the command. The lines are parsed whenever they have doubled,
// which keeps the time linear, and those that were taken too many are handed back.
func (c *Command) Add(l *frame.Line) {
	c.held.Add(l)
	if len(c.held.Text) >= 2*c.triedAt {
		c.triedAt = len(c.held.Text)
		source := c.source()
		c.isWhole = !bytes.HasSuffix(source, []byte("\\\n")) && firstStatement(source) != nil
	}
}

// source returns the lines from the program's name on, without their prompts, as a POSIX shell would have them.
func (c *Command) source() []byte {
	start := CommandStart(c.held.Text)
	var prefix log.Prefix
	prefix.Learn(c.held.Text[:start])

	var source []byte
	inHashTable := false // PowerShell needs no mark to continue a line there.
	for line := range bytes.Lines(c.held.Text[start:]) {
		line = bytes.TrimSuffix(line[prefix.Margin(line):], []byte("\n"))
		line = line[len(furtherPrompt().Find(line)):]
		line, continues := cutContinuation(line)
		inHashTable = bytes.HasSuffix(line, []byte("@{")) || (inHashTable && !frame.HasPrefix(bytes.TrimSpace(line), "}"))
		source = append(source, withPOSIXQuotes(line)...)
		if continues || inHashTable {
			source = append(source, '\\')
		}
		source = append(source, '\n')
	}
	return source
}

// cutContinuation removes the mark that continues a line in a POSIX shell, cmd or PowerShell.
func cutContinuation(line []byte) (rest []byte, found bool) {
	trimmed := bytes.TrimRight(line, " \t")
	for _, mark := range [...]string{`\`, " ^", " `"} {
		if bytes.HasSuffix(trimmed, []byte(mark)) {
			return trimmed[:len(trimmed)-1], true
		}
	}
	return line, false
}

// windowsQuoting lists how the shells of Windows escape a quote. Each way is known by how an argument begins, and has
// the replacements after which a POSIX shell reads the same text.
var windowsQuoting = [...]struct {
	opening      string
	replacements []string
}{
	{` ^"`, []string{"^^", "^", "^$", `\$`, "`", "\\`", "^", ""}},          // cmd, as a browser writes for it
	{` "{""`, []string{`""`, `\"`, `\`, `\\`, "$", `\$`, "`", "\\`"}},      // cmd
	{" \"{`\"", []string{"`\"", `\"`, "``", "\\`", "`$", `\$`, `\`, `\\`}}, // PowerShell
	{` '{\"`, []string{`\\\"`, `\"`, `\"`, `"`}},                           // PowerShell 5, for curl.exe
}

func withPOSIXQuotes(line []byte) string {
	// The text of a message may look like any of them, but stands after the body's first quoted name.
	start := line[:min(len(line), chunk.FirstObject(line)+len(`{""`))]
	for _, quoting := range windowsQuoting {
		if bytes.Contains(start, []byte(quoting.opening)) && !frame.HasPrefix(bytes.TrimSpace(line), `"`) {
			return strings.NewReplacer(quoting.replacements...).Replace(string(line))
		}
	}
	return string(line)
}

// firstStatement returns nil if the statement is not whole.
func firstStatement(source []byte) *syntax.Stmt {
	for statement, err := range syntax.NewParser().StmtsSeq(bytes.NewReader(source)) {
		if err == nil {
			return statement
		}
		break
	}
	return nil
}

// Close passes on the command's request, and hands back the lines after it. If it is no request to a model, or cannot
// be parsed, all the lines are handed back, since a body may still be found among them.
func (c *Command) Close(handBack func(*frame.Line)) {
	source := c.source()
	statement := firstStatement(source)
	if statement == nil {
		c.held.Replay(0, handBack)
		return
	}
	end := endOf(statement)
	x, body := requestOf(statement, source)
	_, problem := payload.Parse(body)
	object := chunk.ObjectIn(source)
	if written := requestAsWritten(object, source); problem != nil && object.Start < end && written != nil {
		body = written
		problem = nil
		end = max(end, object.End)
	}
	if len(body) == 0 && dialect.OfRequest(x.URL, payload.Value{}) == nil {
		c.held.Replay(0, handBack)
		return
	}

	x.RequestLine = c.held.FirstLine
	if problem == nil {
		SetRequestBody(x, bytes.TrimSpace(body), "")
	} else if len(body) > 0 {
		x.Omitted = "the body of the command on line " + strconv.Itoa(x.RequestLine) + " is not JSON: " + problem.Error()
	}
	if !route.AsksModel(x) && !chunk.MayBeRequest(payload.JSON(body).Value()) {
		x.RequestBody = nil
	}
	c.Request(x)
	c.held.Replay(1+bytes.Count(source[:end], []byte{'\n'}), handBack)
}

// requestAsWritten returns the request that an object in a command is, or nil. A substitution may hold it, and a
// program that logs a command for each request may print it with no regard for the shell, as LiteLLM does.
func requestAsWritten(object chunk.Object, source []byte) []byte {
	if !object.IsWhole || !chunk.MayBeRequest(object.Value) {
		return nil
	}
	written := source[object.Start:object.End]
	switch {
	case payload.JSON(written).Value().Exists():
		return written
	case frame.HasPrefix(written, "{'"):
		return object.Raw()
	}
	return nil
}

// endOf returns the offset at which a statement ends, with any here-document.
func endOf(statement *syntax.Stmt) int {
	end := statement.End().Offset()
	for node := range syntax.Preorder(statement) {
		redirect, isRedirect := node.(*syntax.Redirect)
		if isRedirect && redirect.Hdoc != nil {
			end = max(end, redirect.Hdoc.End().Offset())
		}
	}
	return int(end)
}
