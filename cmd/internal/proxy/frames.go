package proxy

import (
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gobwas/ws"

	"github.com/ssescope/ssescope/internal/limit"
)

const (
	maxMessageBytes = limit.SavedRequestBytes
	// deflateWindow is how far back a compressed message can refer to earlier ones.
	deflateWindow = 32 << 10
	// deflateTail is the end of the block that a sender takes off (RFC 7692, section 7.2.1), and a final empty block.
	deflateTail = "\x00\x00\xff\xff\x01\x00\x00\xff\xff"
)

var errLargeMessage = fmt.Errorf("a message is over the limit of %d MiB", maxMessageBytes>>20)

// A frameReader joins the frames of one side of a WebSocket into messages, however its bytes are split into writes.
type frameReader struct {
	onMessage func(message []byte)
	onClose   func(code ws.StatusCode, reason string)

	unread       []byte // the start of a frame
	message      []byte // the fragments so far
	isCompressed bool
	inflater     io.Reader
	window       []byte // the end of what has been decompressed
}

// write takes the next bytes, and does not keep them. After an error no more can be read.
func (r *frameReader) write(data []byte) error {
	r.unread = append(r.unread, data...)
	for {
		rest := bytes.NewReader(r.unread)
		header, err := ws.ReadHeader(rest)
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return nil
		case err != nil:
			return fmt.Errorf("a frame is damaged: %w", err)
		case header.Length > int64(maxMessageBytes-len(r.message)):
			return errLargeMessage
		case header.Length > int64(rest.Len()):
			return nil
		}
		start := len(r.unread) - rest.Len()
		end := start + int(header.Length)
		err = r.readFrame(header, r.unread[start:end])
		if err != nil {
			return err
		}
		r.unread = r.unread[end:]
	}
}

func (r *frameReader) readFrame(header ws.Header, payload []byte) error {
	if header.Masked {
		ws.Cipher(payload, header.Mask, 0)
	}
	switch {
	case header.Rsv2(), header.Rsv3(), header.OpCode.IsReserved():
		return errors.New("a frame uses an unknown extension")
	case header.OpCode == ws.OpClose:
		r.onClose(ws.ParseCloseFrameData(payload))
		return nil
	case header.OpCode.IsControl():
		return nil
	case header.OpCode != ws.OpContinuation:
		r.isCompressed = header.Rsv1()
	}
	r.message = append(r.message, payload...)
	if !header.Fin {
		return nil
	}

	message := r.message
	r.message = nil
	if r.isCompressed {
		var err error
		message, err = r.inflate(message)
		if err != nil {
			return err
		}
	}
	r.onMessage(message)
	return nil
}

// inflate undoes permessage-deflate. Keeping the window is right whatever was agreed, since a sender that
// starts afresh with each message never refers to it.
func (r *frameReader) inflate(compressed []byte) ([]byte, error) {
	if r.inflater == nil {
		r.inflater = flate.NewReader(strings.NewReader(""))
	}
	blocks := bytes.NewReader(append(compressed, deflateTail...))
	_ = r.inflater.(flate.Resetter).Reset(blocks, r.window) // it cannot fail
	message, err := io.ReadAll(io.LimitReader(r.inflater, maxMessageBytes+1))
	if err != nil {
		return nil, fmt.Errorf("a message cannot be decompressed: %w", err)
	}
	if len(message) > maxMessageBytes {
		return nil, errLargeMessage
	}
	r.window = append(r.window, message...)
	r.window = r.window[max(0, len(r.window)-deflateWindow):]
	return message, nil
}
