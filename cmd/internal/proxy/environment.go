package proxy

import "github.com/ssescope/ssescope/internal/provider"

// Environment returns the NAME=VALUE settings that point a client at the proxy, whose address is root: those of the
// SDKs that call the upstream, and then the other variables that are named.
func (p *Proxy) Environment(root string, others []provider.URLVariable) []string {
	var settings []string
	seen := map[string]bool{}
	for _, variable := range append(provider.ClientVariables(p.Upstream), others...) {
		if seen[variable.Name] {
			continue
		}
		seen[variable.Name] = true
		value := root
		if !variable.NamesServer() {
			value += p.BasePath()
		}
		settings = append(settings, variable.Name+"="+value)
	}
	return settings
}
