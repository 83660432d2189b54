package cmd

import (
	"github.com/spf13/pflag"

	"github.com/ssescope/ssescope/cmd/internal/serve"
)

// serverFlags are the flags of the commands that listen.
type serverFlags struct {
	address      string
	allowedHosts []string
}

func (f *serverFlags) define(flags *pflag.FlagSet, address string) {
	flags.StringVar(&f.address, "listen", address, "the `ADDRESS` to listen on")
	flags.StringSliceVar(&f.allowedHosts, "allow-host", nil,
		"also answer requests to this host `NAME`, or from its pages; * allows all")
}

func (f *serverFlags) listen() (*serve.Server, error) { return serve.Listen(f.address, f.allowedHosts) }
