package repr_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/internal/input/repr"
	"github.com/ssescope/ssescope/internal/payload"
)

var printed = map[string]string{
	`Chunk(id='c', usage=None, n=-1.5e3, ok=True)`:        `{"id":"c","n":-1.5e3,"ok":true}`,
	`id='c' choices=[] took=3ms`:                          `{"id":"c","choices":[]}`,
	`{'a': None, 'input': {'b': None}, 1: (2, 3)}`:        `{"input":{"b":null},"1":[2,3]}`,
	`{ a: 'x' + 'y', 'b-c': undefined, d: Map { e: 1 } }`: `{"a":"xy","d":{"e":1}}`,
	`{"a"=>nil, :b => :c}`:                                `{"b":"c"}`,
	`A(s=('one ' "two's"), t='\x07\xe9\u5317\U0001F600')`: `{"s":"one two's","t":"\u0007é\u5317😀"}`,
	`A(s='a"b\\n\n\'\d', half='\ud83d')`:                  `{"s":"a\"b\\n\n'\\d","half":"\ud83d"}`,
	"A(s=\"\"\"a\\n\nb\"\"\"\")":                          `{"s":"a\\n\nb\""}`,
	`A(r=<Reason.STOP: 'stop'>, s=<Reason.STOP: 1>)`:      `{"r":"stop","s":"STOP"}`,
	`A(r=Reason.STOP, b=b'\x00\xff', u=UUID('1'))`:        `{"r":"STOP","b":"AP8=","u":"1"}`,
	`A(at=datetime.datetime(2026, 1, 1, tzinfo=UTC))`:     `{}`,
	`A(u=Usage(), p=-inf, m=Parsed[NoneType](n=1))`:       `{"m":{"n":1}}`,
	`A(x=__import__('os'))`:                               `{"x":"os"}`,
}

func TestParse(t *testing.T) {
	for text, want := range printed {
		object, err := repr.Parse([]byte(text))
		if err != nil || string(object.JSON) != want {
			t.Errorf("%s gives %s, %v; want %s", text, object.JSON, err, want)
		}
	}
}

func TestEveryStartOfAnObjectIsCut(t *testing.T) {
	const text = `Chunk(id='c\'', choices=[Choice(delta={'a': -1.5}, reason=<R.STOP: 'stop'>)], done=False, usage=None)`
	for end := 1; end < len(text); end++ {
		_, err := repr.Parse([]byte(text[:end]))
		if !errors.Is(err, repr.ErrTruncated) {
			t.Errorf("%s gives %v", text[:end], err)
		}
	}
}

func TestWhatIsNotAnObject(t *testing.T) {
	for text, want := range map[string]error{
		`A(content=text)`: repr.ErrSyntax,
		`A(n=1 + 2)`:      repr.ErrSyntax,
		`print('a')`:      repr.ErrSyntax,
		"A(a=" + strings.Repeat("[", payload.MaxDepth+1): repr.ErrDeep,
	} {
		_, err := repr.Parse([]byte(text))
		if !errors.Is(err, want) {
			t.Errorf("%.40s gives %v, not %v", text, err, want)
		}
	}
}

func TestWhatThePrinterLeftOut(t *testing.T) {
	const text = `A(a=[Object], b=[1, ... 2 more items], c='x'+12, d={<... 1 item ...>}, e=b"x...', ` +
		`f='x'... 3 more characters, ...)`
	object, err := repr.Parse([]byte(text))
	if err != nil || !slices.Equal(object.Elided, []string{"a", "b", "c", "d", "e", "f"}) {
		t.Errorf("got %q, %v", object.Elided, err)
	}
}

func FuzzParse(f *testing.F) {
	for text := range printed {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if start := repr.Find(text); start >= len(text) {
			t.Fatalf("an object begins at %d", start)
		}
		object, err := repr.Parse(text)
		if object.End > len(text) || (err == nil && object.JSON == nil) {
			t.Fatalf("got %+v, %v", object, err)
		}
		if object.JSON == nil {
			return
		}
		_, syntax := payload.Parse(object.JSON)
		if syntax != nil && !syntax.Limit {
			t.Fatalf("%s is not JSON: %v", object.JSON, syntax)
		}
	})
}
