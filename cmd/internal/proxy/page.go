package proxy

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net/http"
	"os"
	"path/filepath"

	"github.com/ssescope/ssescope/cmd/internal/serve"
	"github.com/ssescope/ssescope/cmd/internal/turns"
	"github.com/ssescope/ssescope/inspect/stream"
)

// pageURLFile holds the page's address in the folder of captures, as a full-screen command hides what was printed.
const pageURLFile = ".page-url"

// ServePage shows the turns in a browser until stop is called, and returns the page's address. The page holds
// prompts, so it has a port of its own on loopback wherever the proxy listens, and a secret path.
// It must be called before the proxy serves.
func (p *Proxy) ServePage(page *turns.LivePage) (address string, stop func(), err error) {
	server, err := serve.Listen("127.0.0.1:0", nil)
	if err != nil {
		return "", nil, err
	}
	path := "/" + rand.Text()
	address = server.URL() + path
	file := filepath.Join(p.Folder, pageURLFile)
	_ = os.Remove(file) // so that the new one is private, whoever left this
	err = os.WriteFile(file, []byte(address+"\n"), 0o600)
	if err != nil {
		return "", nil, errors.Join(err, server.Listener.Close())
	}

	p.OnSaved(func(saved Saved) {
		if saved.isTurn() {
			saved.read(stream.Observer{Event: page.Event, Stream: page.Add})
		}
	})
	ctx, cancel := context.WithCancel(context.Background())
	go server.Serve(ctx, onlyAt(path, page)) // if it fails, the page says that it has lost the proxy
	stop = func() {
		cancel()
		_ = os.Remove(file) // a stale address opens nothing
	}
	return address, stop, nil
}

func onlyAt(secretPath string, handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hasSecret := subtle.ConstantTimeCompare([]byte(r.URL.Path), []byte(secretPath)) == 1
		if !hasSecret || r.Method != http.MethodGet {
			http.NotFound(w, r)
			return
		}
		handler.ServeHTTP(w, r)
	})
}
