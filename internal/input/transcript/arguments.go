package transcript

import (
	"net/http"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/frame"
	"github.com/ssescope/ssescope/internal/input/repr"
	"github.com/ssescope/ssescope/internal/redact"
)

// This file reads the arguments of a command.

// The options that give a request its body, and the others that take a value.
var (
	bodyOptions  = []string{"-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--json", "-Body"}
	valueOptions = []string{
		"-H", "--header", "-X", "--request", "--url", "-u", "--user", "-x", "--proxy", "-o", "--output", "-A",
		"--user-agent", "-e", "--referer", "-b", "--cookie", "-w", "--write-out", "-m", "--max-time", "-D", "--dump-header",
		"--connect-timeout", "--retry", "--resolve", "--cacert", "--noproxy", "--trace", "--trace-ascii", "--aws-sigv4",
		"--oauth2-bearer", "-Method",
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
	isCurl := frame.HasPrefix(source, "curl")
	if call, isCall := statement.Cmd.(*syntax.CallExpr); isCall {
		for _, word := range call.Args[1:] {
			arguments = append(arguments, textOf(word.Parts, source, ""))
		}
	}

	x := &stream.Exchange{Method: http.MethodPost}
	var address, body string
	for len(arguments) > 0 {
		var option, value string
		option, value, arguments = cutOption(arguments, isCurl)
		switch {
		case slices.Contains(bodyOptions, option):
			body = value
		case option == "-H" || option == "--header":
			name, value, _ := strings.Cut(value, ":")
			addRequestHeader(x, name, value)
		case option == "-u" || option == "--user" || option == "--oauth2-bearer":
			addRequestHeader(x, "authorization", value)
		case option == "-X" || option == "--request" || option == "-Method":
			x.Method = strings.ToUpper(value)
		case option == "--url" || (option == "" && isLikelierAddress(value, address)):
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

// isLikelierAddress tells a URL from an earlier argument, which may have been the value of an unknown option.
func isLikelierAddress(argument, earlier string) bool {
	return earlier == "" || (strings.Contains(argument, "://") && !strings.Contains(earlier, "://"))
}

// cutOption splits the next option and its value from the arguments. The option is "" for an argument that is none.
func cutOption(arguments []string, isCurl bool) (option, value string, rest []string) {
	first := arguments[0]
	rest = arguments[1:]
	if !strings.HasPrefix(first, "-") {
		return "", first, rest
	}
	takesValue := func(option string) bool {
		return slices.Contains(bodyOptions, option) || slices.Contains(valueOptions, option)
	}
	option = first
	if name, given, hasValue := strings.Cut(first, "="); hasValue && takesValue(name) && first[1] == '-' {
		return name, given, rest
	}
	// curl's short options may be written together, and the last with its value.
	for i := 1; isCurl && i < len(first) && first[1] != '-' && !takesValue(option); i++ {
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
