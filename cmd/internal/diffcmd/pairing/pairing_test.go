package pairing_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/cmd/internal/diffcmd/pairing"
	"github.com/ssescope/ssescope/diff"
	"github.com/ssescope/ssescope/inspect/stream"
)

// track makes a stream from "ID:TEXT".
func track(description string) *diff.Track {
	id, text, _ := strings.Cut(description, ":")
	choice := new(stream.Choice)
	choice.Content.Append([]byte(text), stream.Position{}, 0)
	s := &stream.Stream{Exchange: new(stream.Exchange), ID: id, Choices: []*stream.Choice{choice}}
	return &diff.Track{Stream: s}
}

// source returns a closed channel with the streams of a description such as "a:Hello b:Bye".
func source(description string) chan *diff.Track {
	streams := strings.Fields(description)
	tracks := make(chan *diff.Track, len(streams))
	for _, each := range streams {
		tracks <- track(each)
	}
	close(tracks)
	return tracks
}

func inputs(descriptions ...string) []*pairing.Input {
	var all []*pairing.Input
	for _, description := range descriptions {
		all = append(all, pairing.NewInput(source(description), func() {}))
	}
	return all
}

func TestStreamsPairByIDThenTextThenOrder(t *testing.T) {
	var got []string
	for group := range pairing.Groups(inputs("a:one b:two c:three", "x:other y:three b:changed z:more", "a:one")) {
		var ids []string
		for _, track := range group.Tracks {
			if track == nil {
				ids = append(ids, "-")
			} else {
				ids = append(ids, track.ID)
			}
		}
		got = append(got, strings.Join(ids, "")+" "+string(group.Method))
	}
	if want := "[axa in order bb- by id cy- by text -z- ]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestWhichInputsAreRelated(t *testing.T) {
	const long = "The-ferry-leaves-at-six-in-the-evening"
	for _, test := range []struct {
		a, b string
		want bool
	}{
		{"a:one b:two", "b:2 a:1", true},
		{"a:one b:two", "x:two y:one", true},
		{"a:" + long + " b:" + long + "!", "x:" + long + "? y:" + long + ".", true},
		{"a:one b:two c:three d:four", "c:3", true},
		{"a:one b:two c:three", "x:one y:five z:six", false},
		{"a:one b:two", "a:one y:five", true},
		{"mock:one mock:two", "mock:five mock:six", false},
	} {
		if got := pairing.AreRelated(inputs(test.a, test.b)); got != test.want {
			t.Errorf("%s against %s: got %t", test.a, test.b, got)
		}
	}
}

func TestPairsAreHandedOnBeforeTheInputsEnd(t *testing.T) {
	const streams, maxHeld = 10_000, 2500
	for _, prefixOfB := range []string{"", "rewritten-"} {
		var a, b strings.Builder
		for i := range streams {
			fmt.Fprintf(&a, "id%d:text%[1]d ", i)
			fmt.Fprintf(&b, "%sid%d:text%[2]d ", prefixOfB, i^1) // each two in the other order
		}
		sourceA := source(a.String())
		pairs := 0
		first := pairing.NewInput(sourceA, func() {})
		for group := range pairing.Groups([]*pairing.Input{first, inputs(b.String())[0]}) {
			if prefixOfB+group.Tracks[0].ID != group.Tracks[1].ID {
				t.Fatalf("%s is paired with %s", group.Tracks[0].ID, group.Tracks[1].ID)
			}
			pairs++
			if held := streams - len(sourceA) - pairs; held > maxHeld {
				t.Fatalf("%d streams are held", held)
			}
		}
		if pairs != streams {
			t.Errorf("there are %d pairs", pairs)
		}
	}
}

// numbered describes the streams from first up to last, which all say the same if a text is given.
func numbered(first, last int, text string) string {
	var streams strings.Builder
	for i := first; i < last; i++ {
		fmt.Fprintf(&streams, "id%d:%s ", i, cmp.Or(text, fmt.Sprint(i)))
	}
	return streams.String()
}

func TestLogsThatBeginAtDifferentPlacesAreRelated(t *testing.T) {
	if !pairing.AreRelated(inputs(numbered(0, 1000, ""), numbered(300, 1000, ""))) {
		t.Error("they are taken for unrelated")
	}
}

func TestAnIDThatComesLaterBeatsTheSameText(t *testing.T) {
	swapped := numbered(400, 800, "Yes") + numbered(0, 400, "Yes")
	for group := range pairing.Groups(inputs(numbered(0, 800, "Yes"), swapped)) {
		if group.Method != pairing.ByID {
			t.Fatalf("%s is paired %s", group.Tracks[0].ID, group.Method)
		}
	}
}
