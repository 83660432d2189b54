package live

import (
	"bytes"
	"io"

	"github.com/ssescope/ssescope/inspect"
	"github.com/ssescope/ssescope/inspect/capture"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/limit"
)

const (
	longestErrorBody  = 1 << 20 // a longer one is saved as any other body is
	longestPackedBody = 64 << 20
)

// A savedBody passes on the reads of a response without the credentials that they quote.
type savedBody struct {
	masker
	errorBody   *capture.Read  // held whole, as errors also quote keys that the request did not have
	packed      []capture.Read // a copy of a compressed body, to be searched at its end
	packedSpace int
}

func newSavedBody(x *stream.Exchange, emit func(capture.Read)) *savedBody {
	b := &savedBody{masker: masker{secrets: x.Secrets, emit: emit}}
	if x.Status >= 400 {
		b.errorBody = new(capture.Read)
	}
	if x.Header["content-encoding"] != "" && len(x.Secrets) > 0 {
		b.packedSpace = longestPackedBody
	}
	return b
}

func (b *savedBody) add(read capture.Read) {
	if b.errorBody != nil {
		read.Data = append(b.errorBody.Data, read.Data...)
		if *b.errorBody = read; len(read.Data) <= longestErrorBody {
			return
		}
		b.errorBody = nil
	}
	if b.packedSpace -= len(read.Data); b.packedSpace >= 0 {
		b.packed = append(b.packed, capture.Read{At: read.At, Data: bytes.Clone(read.Data)})
	} else {
		b.packed = nil
	}
	b.write(read)
}

func (b *savedBody) close() {
	if whole := b.errorBody; whole != nil && len(whole.Data) > 0 {
		if plain, err := inspect.Decompress(bytes.NewReader(whole.Data)); err == nil {
			text, _ := io.ReadAll(io.LimitReader(plain, longestPackedBody))
			if hidden := b.secrets.Text(string(text)); hidden != string(text) {
				whole.Data = []byte(hidden)
			}
		}
		b.emit(*whole)
	}
	b.release(0)
}

// unpack passes on a compressed body decompressed, and reports whether it quoted a credential.
func (b *savedBody) unpack(emit func(capture.Read)) bool {
	if len(b.packed) == 0 {
		return false
	}
	packed, plain := capture.NewBody(b.packed), masker{secrets: b.secrets, emit: emit}
	from, err := inspect.Decompress(packed)
	for buffer, total := make([]byte, 32<<10), 0; err == nil && total <= limit.BodyBytes; {
		var n int
		if n, err = from.Read(buffer); n > 0 {
			plain.write(capture.Read{At: packed.Arrival(), Data: buffer[:n]})
		}
		total += n
	}
	plain.release(0)
	return plain.masked
}
