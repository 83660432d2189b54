package payload

import "testing"

func TestPaths(t *testing.T) {
	document := JSON(`{"a":[1,{"b-c":2}],"a.b":3,"it's \"x\"]":4,"é":5}`).Value()
	for path, want := range map[string]string{
		"$.a[0]":          "1",
		"a[1].b-c":        "2",
		`$["a.b"]`:        "3",
		`$['it\'s "x"]']`: "4",
		`['\u00e9']`:      "5",
		"$.a[2]":          "",
		"$.x.y":           "",
	} {
		steps, err := ParsePath(path)
		if got := string(document.Follow(steps).Raw()); err != nil || got != want {
			t.Errorf("%s gives %q and %v, want %q", path, got, err, want)
		}
	}
	for _, path := range []string{"", "$.", "$..a", "$[", "$[-1]", "$[*]", "$['a", "$['a'b]", "$a"} {
		if steps, err := ParsePath(path); err == nil {
			t.Errorf("%q was taken as %v", path, steps)
		}
	}
}
