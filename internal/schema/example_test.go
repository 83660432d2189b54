package schema

import (
	"fmt"
	"testing"

	"github.com/ssescope/ssescope/internal/payload"
)

func TestExamplesFitTheirSchemas(t *testing.T) {
	misfit := func(schema, value payload.JSON) string { return new(Cache).Check(schema, value.Value()).Misfit }
	for property, want := range map[string]string{
		`{"type":"string"}`:                                    `"some text"`,
		`{"type":["string","null"],"maxLength":4}`:             `"some"`,
		`{"type":"string","format":"date"}`:                    `"2001-02-03"`,
		`{"type":"string","pattern":"^a+$","examples":["aa"]}`: `"aa"`,
		`{"enum":["celsius","fahrenheit"]}`:                    `"celsius"`,
		`{"type":"integer","exclusiveMinimum":3}`:              `4`,
		`{"type":"number","maximum":0.5}`:                      `0.5`,
		`{"anyOf":[{"type":"boolean"},{"type":"null"}]}`:       `false`,
		`{"type":"array","minItems":2,"items":{"const":7}}`:    `[7,7]`,
		`{"$ref":"#/$defs/point"}`:                             `{"x":1}`,
	} {
		const whole = `{"properties":{"a":%s,"b":{}},"required":["a"],` +
			`"$defs":{"point":{"properties":{"x":{"type":"number"}}}}}`
		declared := payload.JSON(fmt.Sprintf(whole, property))
		got := Example(declared, "some text")
		if string(got) != `{"a":`+want+`}` || misfit(declared, got) != "" {
			t.Errorf("%s gives %s; %s", property, got, misfit(declared, got))
		}
	}

	endless := payload.JSON(`{"type":"object","properties":{"next":{"$ref":"#"}},"required":["next"]}`)
	if misfit(endless, Example(endless, "")) == "" {
		t.Error("a schema with no finite value was fitted")
	}
}
