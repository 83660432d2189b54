package proxy

import (
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/ssescope/ssescope/internal/provider"
)

// Environment returns the NAME=VALUE settings that point a client at the proxy, whose address is root. They are
// those of the SDKs that call the upstream, those of the provider that the user named, and the user's own.
// It must be called before the proxy serves.
func (p *Proxy) Environment(root string, named *provider.Provider, own []string) []string {
	values := map[string]string{}
	set := func(variable provider.URLVariable) {
		values[variable.Name] = root
		if !variable.NamesServer() {
			values[variable.Name] += p.BasePath()
		}
		if variable.BareEndpoint != "" {
			p.bareVariables = append(p.bareVariables, variable)
		}
	}
	for _, variable := range slices.Concat(provider.ClientVariables(p.Upstream), named.URLVariables) {
		set(variable)
	}

	redirected := p.redirectedVariables(root)
	for _, name := range slices.Concat(slices.Collect(maps.Keys(values)), slices.Collect(maps.Keys(redirected)), own) {
		delete(values, provider.Variable(name).Excludes)
	}
	for _, name := range own {
		set(provider.Variable(name))
	}
	maps.Copy(values, redirected)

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
