package schema

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/internal/payload"
)

func check(schema, value string) Result {
	return new(Cache).Check(payload.JSON(schema), payload.JSON(value).Value())
}

func TestMisfits(t *testing.T) {
	cases := []struct{ schema, value, want string }{
		{`{"required":["a","n","n"]}`, `{"a":1}`, `the top level lacks "n"`},
		{`{"required":[],"properties":{}}`, `{}`, ``},
		{
			`{"properties":{"a":{"items":{"type":"integer"}}}}`,
			`{"a":[1,"2"]}`,
			`a[1] is "2", and must be of type integer`,
		},
		{
			`{"additionalProperties":false}`,
			`{"b":1,"a":2}`,
			`the top level has "a", "b", which the schema does not allow`,
		},
		{`{"multipleOf":0.01}`, `19.99`, ``},
		{`{"multipleOf":0.01}`, `19.999`, `the top level is 19.999, and must be a multiple of 0.01`},
		{
			`{"maximum":9007199254740992}`,
			`9007199254740993`,
			`the top level is 9007199254740993, and must be at most 9007199254740992`,
		},
		{`{"maximum":5}`, `1e999999999`, `the top level is 1e999999999, and must be at most 5`},
		{`{"type":"STRING","enum":["a"],"nullable":true}`, `null`, ``},
		{`{"type":"string","nullable":true}`, `1`, `the top level is 1, and must be of type string or null`},
		{`{"enum":["a"],"nullable":true}`, `"b"`, `the top level is "b", and must be "a"`},
		{`{"const":{"type":"OBJECT"}}`, `{"type":"OBJECT"}`, ``},
		{
			`{"properties":{"nullable":{"enum":[1,null]}}}`,
			`{"nullable":2}`,
			`nullable is 2, and must be one of [1, null]`,
		},
		{`{"minimum":0,"exclusiveMinimum":true}`, `0`, `the top level is 0, and must be above 0`},
		{`{"minimum":0,"exclusiveMinimum":false}`, `0`, ``},
		{
			`{"items":[{"type":"string"}],"additionalItems":false}`,
			`["a",1]`,
			`[1] is 1, which the schema does not allow`,
		},
		{`{"dependencies":{"a":["b"]}}`, `{"a":1}`, `the top level has "a", and so needs "b"`},
		{`{"pattern":"^(?!\\.)[a-z.]+$"}`, `".a"`, `the top level is ".a", and must match ^(?!\.)[a-z.]+$`},
		{`{"pattern":"^\\p{L}\\s\\p{L}$"}`, `"é\u00a0ü"`, ``},
		{`{"format":"email","description":null,"items":null}`, `"x"`, ``},
		{`{"properties":{"c":{"$ref":"#"}},"required":["n"]}`, `{"n":1,"c":{}}`, `c lacks "n"`},
		{
			`{"$ref":"#/definitions/a~1b","definitions":{"a/b":{"type":"null"}}}`,
			`1`,
			`the top level is 1, and must be of type null`,
		},
		{
			`{"$ref":"#x","$defs":{"a":{"$anchor":"x","maxLength":1}}}`,
			`"ab"`,
			`the top level has a length of 2, and maxLength is 1`,
		},
	}
	for _, c := range cases {
		if got := check(c.schema, c.value); got != (Result{Misfit: c.want}) {
			t.Errorf("%s with %s:\n got %+v\nwant %s", c.schema, c.value, got, c.want)
		}
	}
}

func TestOnlyTheUnusableKeywordIsSkipped(t *testing.T) {
	for _, keyword := range []string{
		`"pattern":"("`, `"type":"dict"`, `"minLength":"x"`, `"properties":[1]`, `"properties":{"a":"string"}`,
		`"$ref":"other.json"`, `"$ref":"#"`, `"anyOf":[{"$ref":"#"}]`, `"not":{"pattern":"("}`,
		`"oneOf":[{"pattern":"("},{"pattern":"["}]`, `"patternProperties":{"(":{}},"additionalProperties":false`,
		`"not":{"$ref":"#/$defs/a"},"$defs":{"a":{"type":"dict"}}`,
	} {
		schema := `{"required":["a"],` + keyword + `}`
		if got := check(schema, `{"a":1}`); got.Misfit != "" || got.Skipped == "" {
			t.Errorf("%s with a good value: %+v", schema, got)
		}
		if got := check(schema, `{}`); !strings.Contains(got.Misfit, `lacks "a"`) {
			t.Errorf("%s with a bad value: %+v", schema, got)
		}
	}
}

func TestNoFileIsLoaded(t *testing.T) {
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte("false"), 0o600); err != nil {
		t.Fatal(err)
	}
	got := check(fmt.Sprintf(`{"$schema":%[1]q,"$ref":%[1]q}`, "file://"+filepath.ToSlash(file)), `{}`)
	if got.Misfit != "" || !strings.Contains(got.Skipped, "not defined in this schema") {
		t.Errorf("got %+v", got)
	}
}

func TestWorkIsBounded(t *testing.T) {
	doubling := `{"$ref":"#/$defs/0","$defs":{`
	for i := range 60 {
		doubling += fmt.Sprintf(`"%d":{"allOf":[{"$ref":"#/$defs/%[2]d"},{"$ref":"#/$defs/%[2]d"}]},`, i, i+1)
	}
	for _, schema := range []string{
		doubling + `"60":true}}`,
		`{"pattern":"^(?=a)(a+)+$"}`,
		`{"anyOf":[` + strings.Repeat(`{},`, maxSubschemas) + `{}]}`,
	} {
		if got := check(schema, `"`+strings.Repeat("a", 60)+`!"`); got.Misfit != "" || got.Skipped == "" {
			t.Errorf("%.40s: %+v", schema, got)
		}
	}
}
