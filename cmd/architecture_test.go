package cmd_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/provider"
)

const module = "github.com/ssescope/ssescope/"

// importRules say which of the module's packages a folder may not import. The compiler forbids cycles, and these
// keep the direction that docs/architecture.md describes.
var importRules = []struct {
	importer, forbidden string // regular expressions for paths from the module's root
	reason              string
}{
	{`^(internal|inspect|validate|diff|samples)/`, `^cmd`, "the libraries do not know the commands"},
	{`^internal/`, `^(inspect|validate|diff)$`, "the libraries are built on the pipeline"},
	{`^internal/(frame|route|assemble|dialect)/`, `^internal/input`, "streams are rebuilt the same way from every form"},
	{`^(inspect|validate|diff)/`, `^internal/examples`, "the libraries do not carry the rules' examples"},
}

// isForTests reports whether a file only serves the tests and the help, and so may use anything.
func isForTests(name string) bool {
	return strings.HasPrefix(name, "internal/streamtest/") || strings.HasPrefix(name, "internal/examples/")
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
	for _, rule := range importRules {
		importer := regexp.MustCompile(rule.importer)
		forbidden := regexp.MustCompile(rule.forbidden)
		eachSourceFile(t, func(name string, file *ast.File) {
			if !importer.MatchString(name) || isForTests(name) {
				return
			}
			for _, spec := range file.Imports {
				imported, isOurs := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
				if isOurs && forbidden.MatchString(imported) {
					t.Errorf("%s imports %s, but %s", name, imported, rule.reason)
				}
			}
		})
	}
}

func TestSharedCodeAsksTheListOfDialects(t *testing.T) {
	// These hold no protocol of their own: one reads any SSE by a path, and one the parts of a chunk that SDKs print.
	adapters := []string{"textpath", "partial"}
	eachSourceFile(t, func(name string, file *ast.File) {
		for _, spec := range file.Imports {
			folder, isDialect := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module+"internal/dialect/")
			if isDialect && !slices.Contains(adapters, folder) && !strings.HasPrefix(name, "internal/dialect/") {
				t.Errorf("%s imports the dialect %s", name, folder)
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
		if path.Dir(pkg) == "internal/dialect" || pkg == "internal/provider" || isForTests(name) {
			return
		}
		for node := range ast.Preorder(file) {
			if text := stringOf(node); slices.Contains(names, text) {
				t.Errorf("%s names %s, and should ask the dialect or the provider's row", name, text)
			}
		}
	})
}

// stringOf returns the value of a string literal, and "" for any other node.
func stringOf(node ast.Node) string {
	literal, isLiteral := node.(*ast.BasicLit)
	if !isLiteral || literal.Kind != token.STRING {
		return ""
	}
	text, _ := strconv.Unquote(literal.Value)
	return text
}
