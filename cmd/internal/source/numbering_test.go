package source

import (
	"slices"
	"testing"
	"testing/synctest"

	"github.com/ssescope/ssescope/inspect/stream"
)

func TestALaterInputIsReadWhileItsNumbersAreUnknown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		groups, err := Resolve(&Config{Arguments: []string{"sample:gateway-log", "sample:gateway-log"}})
		if err != nil {
			t.Fatal(err)
		}
		first := (*Numbering)(nil).Next()
		var read int
		var numbers []int
		later := groups[1][0]
		visitor := Visitor{Numbering: first.Next(), NumbersLater: true}
		visitor.Stream = func(s *stream.Stream) {
			read++
			later.WhenNumbered(s, func() { numbers = append(numbers, s.Number) })
		}
		go func() {
			err := later.Read(t.Context(), visitor)
			if err != nil {
				t.Error(err)
			}
		}()
		synctest.Wait()
		if read != 3 || numbers != nil {
			t.Fatalf("before the first input, %d streams were read and %v numbered", read, numbers)
		}

		discard := stream.Observer{Stream: func(*stream.Stream) {}}
		err = groups[0][0].Read(t.Context(), Visitor{Numbering: first, Observer: discard})
		if err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		if !slices.Equal(slices.Sorted(slices.Values(numbers)), []int{4, 5, 6}) {
			t.Errorf("the numbers are %v", numbers)
		}
	})
}
