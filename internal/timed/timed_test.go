package timed_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/ssescope/ssescope/internal/timed"
)

func TestBytesKeepTheTimeOfTheirRead(t *testing.T) {
	reader := timed.Playback([]timed.Read{{Data: []byte("abc"), At: 1}, {At: 2}, {Data: []byte("d"), At: 3}, {At: 4}})
	got := ""
	buffer := make([]byte, 2)
	for {
		n, err := reader.Read(buffer)
		got += fmt.Sprintf("%s@%d ", buffer[:n], reader.Arrival())
		if err == io.EOF {
			break
		}
	}
	if want := "ab@1 c@1 d@3 @3 "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
