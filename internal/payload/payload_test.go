package payload

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestAbsentNullAndEmptyDiffer(t *testing.T) {
	v := JSON(`{"null":null,"empty":"","list":[ ],"text":"a\u00e9","deep":[{"n":0}]}`).Value()
	tests := []struct {
		name                      string
		exists, nonNull, nonEmpty bool
	}{
		{"absent", false, false, false},
		{"null", true, false, false},
		{"empty", true, true, false},
		{"list", true, true, false},
		{"text", true, true, true},
	}
	for _, test := range tests {
		m := v.Get(test.name)
		if m.Exists() != test.exists || m.NonNull() != test.nonNull || m.NonEmpty() != test.nonEmpty {
			t.Errorf("got %t, %t and %t, want %+v", m.Exists(), m.NonNull(), m.NonEmpty(), test)
		}
	}
	n := v.Get("deep").First().Get("n")
	if v.Get("text").Str() != "aé" || n.Path() != "deep[].n" || n.Offset() != 65 {
		t.Errorf("got %q, and %s at %d", v.Get("text").Str(), n.Path(), n.Offset())
	}
}

func TestABrokenObjectKeepsItsWholeMembers(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":1,"b":{"c":2,`: `{"a":1} 18 true`,
		`{"a":"x","n":12`:    `{"a":"x"} 15 true`,
		`{"a":1,"b":{…}}`:    `{"a":1} 12 false`,
		`{"a":1} x`:          `{"a":1} 8 false`,
	} {
		v, syntax := Parse([]byte(text))
		if got := fmt.Sprint(string(MembersOf(v).JSON()), " ", syntax.Offset, syntax.Cut); got != want {
			t.Errorf("%s gave %s, not %s", text, got, want)
		}
	}
	if _, syntax := Parse([]byte(strings.Repeat("[", MaxDepth+1))); !syntax.Limit {
		t.Errorf("deep nesting gave %v", syntax)
	}
}

func TestChanges(t *testing.T) {
	var got []string
	before := JSON(`{"a":1.0,"b":"\u00e9","id":9007199254740993,"l":[1],"x":0}`).Value()
	after := JSON(`{"b":"é","a":1,"id":9007199254740992,"l":[1,2]}`).Value()
	for _, c := range Changes(before, after) {
		got = append(got, c.Path)
	}
	if want := []string{"id", "l[1]", "x"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// checkShortcuts holds the parser's reuse and a pattern against the full parse, on one document after another.
func checkShortcuts(t *testing.T, documents ...[]byte) {
	var parser Parser
	var pattern Pattern
	for _, data := range documents {
		want, wantErr := Parse(data)
		isValid := wantErr == nil
		isOverLimit := !isValid && wantErr.Limit
		if isValid != json.Valid(data) && !isOverLimit {
			t.Fatalf("%q: encoding/json disagrees with %v", data, wantErr)
		}
		got, gotErr := parser.Parse(data)
		sameError := fmt.Sprint(gotErr) == fmt.Sprint(wantErr)
		if !sameError || (want.Exists() && !slices.Equal(got.doc.nodes, want.doc.nodes)) {
			t.Fatalf("%q: the parser gives %v, and the full parse %v", data, gotErr, wantErr)
		}
		if isValid {
			checkStrings(t, got)
		}
		isClean := isValid && want.ValidUTF8()
		text := pattern.Match(data)
		if text.Exists() && (!isClean || text.Str() != want.Get("t").Str()) {
			t.Fatalf("%q: the pattern %q takes %q from it", data, pattern.data, text.Str())
		}
		if isClean && want.Get("t").Kind() == String && data[len(data)-1] == '}' {
			pattern.Set(want.Get("t"), want.Get("in").First().Get("n"), []Value{want.Get("p")})
		}
	}
}

// checkStrings holds the names and strings of a document, as each shortcut reads them, against the library.
func checkStrings(t *testing.T, document Value) {
	var parsed, scanned []string
	var walk func(v Value)
	walk = func(v Value) {
		if v.Kind() == String {
			parsed = append(parsed, "text "+v.Str())
		}
		for child := range v.Children() {
			if v.Kind() == Object {
				parsed = append(parsed, "name "+child.Name())
			}
			walk(child)
		}
	}
	walk(document)

	for written, isName := range JSON(document.Raw()).Strings() {
		label := "text "
		if isName {
			label = "name "
		}
		unquoted, _ := jsontext.AppendUnquote([]byte(label), `"`+string(written)+`"`)
		scanned = append(scanned, string(unquoted))
	}
	if !slices.Equal(parsed, scanned) {
		t.Fatalf("%q has %q when parsed, and %q when scanned", document.Raw(), parsed, scanned)
	}
}

func TestShortcutsEqualTheFullParse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []string{
		`""`, `"a"`, `"a longer piece of text"`, `"上海 and 上海"`, `"\n"`, `"12345678\""`, `"\ud83d"`,
		`"\x"`, "\"\xff\"", "\"1234567\t\"", `"a","z":"b"`, `"open`,
		"0", "12", "-1.5e3", "01", "1.", "null", "true", "[]", `[1,"a"]`, `{"t":"x"}`,
		`"a\\b\tc and \"d\" \/ e"`, `{"\u006e":"x"}`, `1,"\u007a" : "a:b"`,
	}
	// The first values, which are legal strings, are picked most often, so that runs of like documents occur.
	pick := func() string { return values[random.IntN(1+random.IntN(len(values)))] }
	documents := make([][]byte, 20_000)
	for i := range documents {
		text := pick()
		counter := "1"
		if random.IntN(4) == 0 {
			counter = pick()
		}
		padding := pick()
		spaces := strings.Repeat(" ", random.IntN(3))
		documents[i] = fmt.Appendf(nil, `{"t":%s,"in":[{"n":%s}],"p":%s%s}`, text, counter, padding, spaces)
	}
	checkShortcuts(t, documents...)
}

func FuzzShortcuts(f *testing.F) {
	f.Add(
		[]byte(`{"t":"a","n":[1],"p":"x" }`),
		[]byte(`{"t":"é\n and more","n":[1],"p":""}`),
		[]byte(`{"t":"b","n":[22],"p":"x"}`),
	)
	f.Fuzz(func(t *testing.T, a, b, c []byte) { checkShortcuts(t, a, b, c, a) })
}
