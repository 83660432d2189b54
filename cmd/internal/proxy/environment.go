package proxy

import (
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/internal/provider"
)

// Settings returns the NAME=VALUE settings that point a command at the proxy, whose address is root: those of
// [Proxy.Variables] that an SDK can take together, and the variables that point at the upstream already.
// Those that the user has named are always set.
func (p *Proxy) Settings(root string, named []string) []string {
	values := p.redirectedVariables(root)
	excluded := map[string]bool{}
	for _, variable := range p.Variables {
		excluded[variable.Excludes] = true
	}
	for name := range values {
		excluded[provider.Variable(name).Excludes] = true
	}
	for _, variable := range p.Variables {
		isWanted := !excluded[variable.Name] || slices.Contains(named, variable.Name)
		if !isWanted || values[variable.Name] != "" {
			continue
		}
		values[variable.Name] = root
		if !variable.NamesServer() {
			values[variable.Name] += p.BasePath()
		}
	}

	var settings []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		settings = append(settings, name+"="+values[name])
	}
	return settings
}

// redirectedVariables returns new values for the SDKs' variables that point at the upstream already.
// Each keeps its path, since the user's client is known to work with that.
func (p *Proxy) redirectedVariables(root string) map[string]string {
	values := map[string]string{}
	base := strings.TrimSuffix(p.Upstream.EscapedPath(), "/")
	for _, name := range provider.Names() {
		known, _ := provider.Named(name)
		for _, variable := range known.URLVariables {
			address, err := url.Parse(strings.TrimSpace(os.Getenv(variable.Name)))
			if err != nil || !p.isUpstream(address) {
				continue
			}
			path := strings.TrimSuffix(address.EscapedPath(), "/")
			if isUnder(path, base) || isUnder(base, path) {
				values[variable.Name] = root + address.EscapedPath()
			}
		}
	}
	return values
}

// Environment is [Proxy.Settings] for the named variables.
func (p *Proxy) Environment(root string, _ *provider.Provider, named []string) []string {
	p.Variables = provider.ClientVariables(p.Upstream)
	for _, name := range named {
		p.Variables = append(p.Variables, provider.Variable(name))
	}
	return p.Settings(root, named)
}
