package proxy

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net/http"

	"github.com/ssescope/ssescope/cmd/internal/serve"
	"github.com/ssescope/ssescope/cmd/internal/turns"
	"github.com/ssescope/ssescope/inspect/stream"
)

// ServePage shows the turns in a browser until ctx ends, and returns the page's address. The page holds prompts,
// so it has a port of its own on loopback wherever the proxy listens, and a secret path.
// It must be called before the proxy serves.
func (p *Proxy) ServePage(ctx context.Context, page *turns.LivePage) (string, error) {
	server, err := serve.Listen("127.0.0.1:0", nil)
	if err != nil {
		return "", err
	}
	p.OnSaved(func(saved Saved) { saved.readTurn(stream.Observer{Event: page.Event, Stream: page.Add}) })
	path := "/" + rand.Text()
	go server.Serve(ctx, onlyAt(path, page)) // if it fails, the page says that it has lost the proxy
	return server.URL() + path, nil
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
