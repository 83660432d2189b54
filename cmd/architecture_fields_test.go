package cmd_test

import (
	"go/ast"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/internal/dialect"
)

// ownFormats lists the code that reads or writes some other format than a protocol, whose fields may have the same
// names by chance.
var ownFormats = []struct{ prefix, format string }{
	{"internal/dialect/", "the protocols themselves"},
	{"internal/provider/", "what each provider adds to a protocol"},
	{"internal/schema/", "JSON Schema"},
	{"diff/", "the documented names of differences"},
	{"cmd/internal/diffcmd/messages.go", "the documented names of differences"},
	{"internal/capturefile/", "captures"},
	{"internal/input/recording/", "HAR files, cassettes and other recordings"},
	{"internal/input/log/", "the records of loggers"},
	{"internal/input/printed.go", "the request options that an SDK logs"},
	{"internal/conversation/session.go", "the headers that name a conversation"},
	{"internal/redact/names.go", "lists of names and values"},
	{"validate/leaks.go", "the calls that a model writes into its text"},
	{"validate/markup.go", "the tags of chat templates"},
}

// compoundName matches a name in snake case or camel case. A single word, such as "text", has too many other uses.
var compoundName = regexp.MustCompile(`^[a-z]+(_[a-z0-9]|[A-Z])\w*$`)

func TestSharedCodeNamesNoFieldOfAProtocol(t *testing.T) {
	needed := map[string]bool{}
	eachSourceFile(t, func(name string, file *ast.File) {
		fields := protocolFieldsIn(file)
		if len(fields) == 0 || isForTests(name) {
			return
		}
		for _, own := range ownFormats {
			if strings.HasPrefix(name, own.prefix) {
				needed[own.prefix] = true
				return
			}
		}
		t.Errorf("%s names the fields %q, and should ask the dialect or its declaration", name, fields)
	})
	for _, own := range ownFormats {
		if !needed[own.prefix] {
			t.Errorf("%s no longer needs an exception for %s", own.prefix, own.format)
		}
	}
}

// protocolFieldsIn returns the declared fields that a file looks up in a payload, or whose compound names it holds.
func protocolFieldsIn(file *ast.File) []string {
	var names []string
	for node := range ast.Preorder(file) {
		if text := stringOf(node); compoundName.MatchString(text) {
			names = append(names, text)
		}
		names = append(names, strings.Split(pathLookedUp(node), ".")...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !isDeclared(name) })
}

// pathLookedUp returns the argument of a call such as v.Get("name") or v.Dig("a.b"), and "" for any other node.
func pathLookedUp(node ast.Node) string {
	call, isCall := node.(*ast.CallExpr)
	if !isCall || len(call.Args) == 0 {
		return ""
	}
	method, isMethod := call.Fun.(*ast.SelectorExpr)
	if !isMethod || (method.Sel.Name != "Get" && method.Sel.Name != "Dig") {
		return ""
	}
	return stringOf(call.Args[len(call.Args)-1])
}

func isDeclared(name string) bool {
	for _, d := range dialect.All() {
		if d.Fields.Declares(name) || (d.Requests != nil && d.Requests.Fields.Declares(name)) {
			return true
		}
	}
	return false
}
