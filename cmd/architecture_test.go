package cmd_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/provider"
)

const module = "github.com/ssescope/ssescope/"

// layers lists the packages from the bottom up, as docs/architecture.md does. A package may import only those of
// lower layers. A name may be a pattern, and a package's layer is the first that it matches.
var layers = []string{
	"samples internal/payload internal/limit internal/coding internal/nearest internal/pausing internal/redact/secret",
	"inspect/stream inspect/internal/literal internal/streamtest",
	"internal/excerpt internal/wire internal/provider internal/redact internal/nostream internal/align",
	"internal/frame internal/shape internal/request internal/schema internal/capturefile",
	"internal/assemble internal/conversation inspect/capture",
	"internal/dialect/chat", // DashScope sends its tool calls.
	"internal/dialect/*",
	"internal/dialect",
	"inspect/internal/route",
	"inspect/internal/envelope",
	"inspect",
	"validate internal/examples",
	"diff",

	"cmd/internal/term cmd/internal/live cmd/internal/wirebody cmd/internal/pairing",
	"cmd/internal/view cmd/internal/source cmd/internal/stats",
	"cmd/internal/view/words cmd/internal/baseline cmd/internal/replay",
	"cmd/internal/view/describe cmd/internal/view/terminal cmd/internal/view/page",
	"cmd/internal/view/* cmd/internal/probe cmd/internal/proxy cmd/internal/shrink cmd/internal/turns",
	"cmd/internal/*view",
	"cmd/internal/probe/probeview",
	"cmd",
	"cmd/ssescope cmd/internal/manual",
}

func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(layer string) bool {
		return slices.ContainsFunc(strings.Fields(layer), func(pattern string) bool {
			matches, _ := path.Match(pattern, pkg)
			return matches
		})
	})
}

// eachSourceFile visits the module's Go files that are not tests, each with its path from the module's root.
func eachSourceFile(t *testing.T, visit func(name string, file *ast.File)) {
	visited := 0
	err := filepath.WalkDir("..", func(found string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := strings.TrimPrefix(filepath.ToSlash(found), "../")
		if name == "internal/integration" { // It is a module of its own.
			return filepath.SkipDir
		}
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), found, nil, parser.SkipObjectResolution)
		if err == nil {
			visited++
			visit(name, file)
		}
		return err
	})
	if err != nil || visited == 0 {
		t.Fatalf("%d files were read: %v", visited, err)
	}
}

func TestImportsGoOneWay(t *testing.T) {
	eachSourceFile(t, func(name string, file *ast.File) {
		pkg := path.Dir(name)
		if layerOf(pkg) < 0 {
			t.Errorf("%s is in no layer", pkg)
			return
		}
		for _, spec := range file.Imports {
			imported, isOurs := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			if isOurs && layerOf(imported) >= layerOf(pkg) {
				t.Errorf("%s imports %s, which is not of a lower layer", name, imported)
			}
			isDialect := path.Dir(imported) == "internal/dialect" && path.Base(imported) != "textpath"
			if isOurs && isDialect && !strings.HasPrefix(pkg, "internal/dialect") {
				t.Errorf("%s imports %s, and should ask the list of dialects", name, imported)
			}
		}
	})
}

func TestSharedCodeNamesNoDialectOrProvider(t *testing.T) {
	names := provider.Names()
	for _, d := range dialect.All() {
		names = append(names, string(d.Name))
	}
	eachSourceFile(t, func(name string, file *ast.File) {
		pkg := path.Dir(name)
		isForTests := pkg == "internal/streamtest"
		if path.Dir(pkg) == "internal/dialect" || pkg == "internal/provider" || isForTests {
			return
		}
		for node := range ast.Preorder(file) {
			literal, isLiteral := node.(*ast.BasicLit)
			if !isLiteral || literal.Kind != token.STRING {
				continue
			}
			if text, _ := strconv.Unquote(literal.Value); slices.Contains(names, text) {
				t.Errorf("%s names %s, and should ask the dialect or the provider's row", name, text)
			}
		}
	})
}

func TestTheLibrariesDoNotCarryTheExamples(t *testing.T) {
	eachSourceFile(t, func(name string, file *ast.File) {
		for _, spec := range file.Imports {
			if spec.Path.Value == strconv.Quote(module+"internal/examples") && !strings.HasPrefix(name, "cmd/") {
				t.Errorf("%s imports the rules' examples", name)
			}
		}
	})
}
