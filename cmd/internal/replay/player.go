package replay

import (
	"context"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/ssescope/ssescope/internal/redact"
)

// Writes that follow each other at once merge into one read on the way, so the pieces of a split are sent apart.
// A busy client still joins those that a short pause divides. So the first few cuts of the kinds that break clients
// get a long one.
const (
	shortPause    = time.Millisecond
	longPause     = 50 * time.Millisecond
	maxLongPauses = 8 // of each kind of cut
)

// A Player sends responses.
type Player struct {
	Faults Faults
	// Speed multiplies the recorded pace. At 0 nothing waits but a stall or a split.
	Speed float64
	// Log, if set, gets a line as each response begins. The text is not escaped.
	Log func(line string)
}

// Play sends a response. To hang up it panics, as a handler must.
func (p Player) Play(ctx context.Context, w http.ResponseWriter, r Response) {
	endsCleanly := p.play(ctx, w, r)
	if !endsCleanly {
		panic(http.ErrAbortHandler)
	}
}

func (p Player) play(ctx context.Context, w http.ResponseWriter, r Response) bool {
	started := time.Now()
	waitUntil := func(at time.Duration) {
		if p.Speed > 0 {
			sleep(ctx, time.Duration(float64(at)/p.Speed)-time.Since(started))
		}
	}
	r, stallAt, isMissed := p.Faults.apply(r)
	if isMissed && p.Log != nil { // or the client would seem to have withstood the fault
		p.Log("  sent with no fault, as the response has too few events")
	}
	waitUntil(r.HeadAt)
	wasAnswered := http.StatusOK <= r.Status && r.Status <= 999
	if !wasAnswered {
		return false
	}
	writeHead(w, r)
	out := &splitWriter{ctx: ctx, w: w, size: p.Faults.Split, longPauses: map[cut]int{}}
	err := http.NewResponseController(w).Flush()

	for i := 0; i < len(r.Writes) && err == nil; i++ {
		switch {
		case i == stallAt && p.Faults.Stall == 0:
			<-ctx.Done()
		case i == stallAt:
			sleep(ctx, p.Faults.Stall)
			started = started.Add(p.Faults.Stall)
		}
		waitUntil(r.Writes[i].At)
		err = out.write(r.Writes[i].Data)
	}
	return err == nil && ctx.Err() == nil && !r.HangUp
}

func writeHead(w http.ResponseWriter, r Response) {
	w.Header()["Content-Type"] = nil // or net/http would guess one where none was recorded
	dropped := []string{"content-length", "transfer-encoding", "connection", "keep-alive"}
	if !r.isEncoded() {
		dropped = append(dropped, "content-encoding")
	}
	for name, value := range r.Header {
		isSet := w.Header().Get(name) != ""
		if !slices.Contains(dropped, name) && !isSet && value != redact.Mask {
			w.Header().Set(name, value)
		}
	}
	w.WriteHeader(r.Status)
}

// A splitWriter sends data at once, in pieces of a size if it has one.
type splitWriter struct {
	ctx        context.Context
	w          http.ResponseWriter
	size       int
	longPauses map[cut]int
}

// A cut is a kind of place between two pieces.
type cut int

const (
	insideLine cut = iota
	insideLineEnd
	insideCharacter
)

func (s *splitWriter) write(data []byte) error {
	size := s.size
	if size <= 0 {
		size = max(len(data), 1)
	}
	for piece := range slices.Chunk(data, size) {
		if s.size > 0 {
			s.pauseBefore(piece)
		}
		if s.ctx.Err() != nil {
			return s.ctx.Err()
		}
		_, err := s.w.Write(piece)
		if err == nil {
			err = http.NewResponseController(s.w).Flush()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *splitWriter) pauseBefore(piece []byte) {
	kind := insideLine
	switch {
	case !utf8.RuneStart(piece[0]):
		kind = insideCharacter
	case piece[0] == '\n':
		kind = insideLineEnd
	}
	s.longPauses[kind]++
	if s.longPauses[kind] <= maxLongPauses {
		sleep(s.ctx, longPause)
	} else {
		sleep(s.ctx, shortPause)
	}
}

func sleep(ctx context.Context, wait time.Duration) {
	if wait <= 0 {
		return
	}
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
}
