package transcript

import (
	"bytes"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/chunk"
	"github.com/ssescope/ssescope/internal/input/repr"
	"github.com/ssescope/ssescope/internal/limit"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/redact"
	"github.com/ssescope/ssescope/internal/route"
)

// A Command is a curl command, which may go on over many lines. It is parsed as a shell would, and nothing in it is
// evaluated: a variable or a substitution stays as it was written.
type Command struct {
	// Request takes the request that the command sends, if it is one to a model.
	Request func(*stream.Exchange)

	held    frame.Held
	triedAt int  // the size at which the lines were last parsed
	isWhole bool // they hold all of the command
}

// commandStart matches curl behind a shell's prompt, a list's mark or a fence.
var commandStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("^(?:[^'\"{]{0,80}?[$#%>❯➜] +|[\\s`!]*)(?:time )?(curl)(?:\\.exe)? +[-'\"$\\\\h^`\\dl]")
})

// BeginsCommand reports whether a line begins a curl command.
func BeginsCommand(line []byte) bool {
	const enough = 120
	start := line[:min(len(line), enough)]
	return bytes.Contains(start, []byte("curl")) && commandStart().Match(start)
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
		statement, _ := c.parse()
		c.isWhole = statement != nil && !continuesLine(l.Text)
	}
}

// continuesLine reports whether a line ends in the mark that continues it in a POSIX shell, cmd or PowerShell.
func continuesLine(line []byte) bool {
	line = bytes.TrimRight(line, " \t")
	return bytes.HasSuffix(line, []byte(`\`)) || bytes.HasSuffix(line, []byte(" ^")) || bytes.HasSuffix(line, []byte(" `"))
}

// parse returns the first statement of the lines, or nil if it is not whole, and the source that it points into.
func (c *Command) parse() (*syntax.Stmt, []byte) {
	text := c.held.Text
	start := commandStart().FindSubmatchIndex(text)[2]
	var source []byte
	for line := range bytes.Lines(text[start:]) {
		line = bytes.TrimPrefix(bytes.TrimSuffix(line, []byte("\n")), []byte("> ")) // the prompt of a further line
		if continuesLine(line) {
			line = bytes.TrimRight(line, " \t")
			source = append(source, line[:len(line)-1]...)
			line = []byte(`\`)
		}
		source = append(source, line...)
		source = append(source, '\n')
	}
	for statement, err := range syntax.NewParser().StmtsSeq(bytes.NewReader(source)) {
		if err != nil {
			break
		}
		return statement, source
	}
	return nil, nil
}

// Close passes on the command's request, and hands back the lines after it. If it is no request to a model, or cannot
// be parsed, all the lines are handed back, since a body may still be found among them.
func (c *Command) Close(handBack func(*frame.Line)) {
	statement, source := c.parse()
	if statement == nil {
		c.held.Replay(0, handBack)
		return
	}
	x, body := requestOf(statement, source)
	if len(body) == 0 && dialect.OfRequest(x.URL, payload.Value{}) == nil {
		c.held.Replay(0, handBack)
		return
	}
	x.RequestLine = c.held.FirstLine
	switch value, syntax := payload.Parse(body); {
	case len(body) == 0:
	case syntax != nil:
		x.Omitted = "the body of the curl command on line " + strconv.Itoa(x.RequestLine) + " is not JSON: " + syntax.Error()
	default:
		SetRequestBody(x, value.Raw(), "")
	}
	if !route.AsksModel(x) && !chunk.MayBeRequest(payload.JSON(body).Value()) {
		x.RequestBody = nil
	}
	c.Request(x)
	c.held.Replay(lastLineOf(statement), handBack)
}

// lastLineOf returns the line on which a statement ends, with any here-document.
func lastLineOf(statement *syntax.Stmt) int {
	last := statement.End().Line()
	for node := range syntax.Preorder(statement) {
		redirect, isRedirect := node.(*syntax.Redirect)
		if isRedirect && redirect.Hdoc != nil {
			last = max(last, redirect.Hdoc.End().Line())
		}
	}
	return int(last)
}

// The options of curl that give a request its body, and the others that take a value.
var (
	bodyOptions  = []string{"-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--json"}
	valueOptions = []string{
		"-H", "--header", "-X", "--request", "--url", "-u", "--user", "-x", "--proxy", "-o", "--output", "-A",
		"--user-agent", "-e", "--referer", "-b", "--cookie", "-w", "--write-out", "-m", "--max-time", "-D", "--dump-header",
		"--connect-timeout", "--retry", "--resolve", "--cacert", "--noproxy", "--trace", "--trace-ascii", "--aws-sigv4",
		"--oauth2-bearer",
	}
)

// requestOf returns the request of the first command of a statement, without its credentials, and its body.
func requestOf(statement *syntax.Stmt, source []byte) (*stream.Exchange, []byte) {
	for {
		pipeline, isPipeline := statement.Cmd.(*syntax.BinaryCmd)
		if !isPipeline {
			break
		}
		statement = pipeline.X
	}
	var arguments []string
	if call, isCall := statement.Cmd.(*syntax.CallExpr); isCall {
		for _, word := range call.Args[1:] {
			arguments = append(arguments, textOf(word.Parts, source, ""))
		}
	}

	x := &stream.Exchange{Method: http.MethodPost}
	var address, body string
	for len(arguments) > 0 {
		var option, value string
		option, value, arguments = cutOption(arguments)
		switch {
		case slices.Contains(bodyOptions, option):
			body = value
		case option == "-H" || option == "--header":
			name, value, _ := strings.Cut(value, ":")
			addRequestHeader(x, name, value)
		case option == "-u" || option == "--user" || option == "--oauth2-bearer":
			addRequestHeader(x, "authorization", value)
		case option == "-X" || option == "--request":
			x.Method = strings.ToUpper(value)
		case option == "--url" || (option == "" && address == ""):
			address = value
		}
	}
	if !strings.Contains(address, "://") {
		address = "//" + address
	}
	secrets := redact.SecretsOf(x)
	x.URL = secrets.URL(address)
	redact.SetSecrets(x, secrets)

	if strings.HasPrefix(body, "@") { // It names a file, or stdin.
		body = ""
		for _, redirect := range statement.Redirs {
			if redirect.Hdoc != nil {
				body = textOf(redirect.Hdoc.Parts, source, "$`")
			}
		}
	}
	return x, []byte(body)
}

// cutOption splits the next option and its value from the arguments. The option is "" for an argument that is none.
func cutOption(arguments []string) (option, value string, rest []string) {
	first := arguments[0]
	rest = arguments[1:]
	if !strings.HasPrefix(first, "-") {
		return "", first, rest
	}
	takesValue := func(option string) bool {
		return slices.Contains(bodyOptions, option) || slices.Contains(valueOptions, option)
	}
	option = first
	// Short options may be written together, and the last with its value.
	for i := 1; i < len(first) && first[1] != '-' && !takesValue(option); i++ {
		option = "-" + first[i:i+1]
		value = first[i+1:]
	}
	if takesValue(option) && value == "" && len(rest) > 0 {
		return option, rest[0], rest[1:]
	}
	return option, value, rest
}

// textOf returns the text of a word without its quotes. Escapable lists what a backslash escapes there, if not all.
func textOf(parts []syntax.WordPart, source []byte, escapable string) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(withoutBackslashes(part.Value, escapable))
		case *syntax.DblQuoted:
			text.WriteString(textOf(part.Parts, source, "$`\"\\"))
		case *syntax.SglQuoted:
			if part.Dollar {
				text.Write(repr.Unescape([]byte(part.Value), true))
			} else {
				text.WriteString(part.Value)
			}
		default:
			text.Write(source[part.Pos().Offset():part.End().Offset()])
		}
	}
	return text.String()
}

func withoutBackslashes(literal, escapable string) string {
	var text strings.Builder
	for i := 0; i < len(literal); i++ {
		isEscape := literal[i] == '\\' && i+1 < len(literal)
		if isEscape && (escapable == "" || strings.IndexByte(escapable, literal[i+1]) >= 0) {
			i++
		}
		text.WriteByte(literal[i])
	}
	return text.String()
}
