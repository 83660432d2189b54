package provider

import (
	"fmt"
	"net"
	"net/url"
	"path"
	"slices"
	"strings"
)

const regionMark = "{region}"

// A URLVariable is an environment variable that overrides a provider's address.
type URLVariable struct {
	Name string
	// Path is what the SDK adds to the variable's value, if that names only the server.
	Path string
	// Port is set if the value may be a host without a scheme, and is the port that it then has.
	Port string
	// Key names the variable of the key that belongs to this address, if the provider has several.
	Key string
	// Excludes names a variable that the SDK refuses to take together with this one.
	Excludes string
	// BareEndpoint is an endpoint that some SDKs call without adding Path, as they expect the variable to hold it.
	BareEndpoint string
}

// NamesServer reports whether the variable holds a server's root, and not the base URL of its API.
func (v URLVariable) NamesServer() bool { return v.Path != "" || v.Port != "" }

// Address returns a provider's base URL, and the variable that gave it, if one did.
func (p Provider) Address(getenv func(string) string) (address, variable string, err error) {
	for _, v := range p.URLVariables {
		if value := strings.TrimSpace(getenv(v.Name)); value != "" {
			return v.baseURL(value), v.Name, nil
		}
	}
	if p.BaseURL == "" {
		last := p.URLVariables[len(p.URLVariables)-1]
		return "", "", fmt.Errorf("%s has no fixed address; set %s", p.Name, last.Name)
	}
	if !strings.Contains(p.BaseURL, regionMark) {
		return p.BaseURL, "", nil
	}
	for _, name := range p.RegionVariables {
		if region := strings.TrimSpace(getenv(name)); region != "" {
			return strings.Replace(p.BaseURL, regionMark, region, 1), name, nil
		}
	}
	return "", "", fmt.Errorf("%s has an address for each region; set %s", p.Name, p.RegionVariables[0])
}

func (v URLVariable) baseURL(value string) string {
	if v.Port != "" && !strings.Contains(value, "://") {
		value = withScheme(value, v.Port)
	}
	parsed, err := url.Parse(value)
	if err != nil || v.Path == "" || EndsInVersion(parsed.Path) {
		return value
	}
	return parsed.JoinPath(v.Path).String()
}

// withScheme completes a value such as "gpu-box", "0.0.0.0" or ":8080".
func withScheme(value, defaultPort string) string {
	authority, rest, _ := strings.Cut(value, "/")
	host, port, err := net.SplitHostPort(authority)
	if err != nil {
		host = strings.Trim(authority, "[]")
		port = defaultPort
	}
	if host == "" || net.ParseIP(host).IsUnspecified() { // the server reads the same variable, and listens there
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port) + "/" + rest
}

// EndsInVersion reports whether a URL's path ends as that of a base URL does, in a segment such as v1 or v1beta.
func EndsInVersion(urlPath string) bool {
	last := path.Base(urlPath)
	return len(last) >= 2 && last[0] == 'v' && '0' <= last[1] && last[1] <= '9'
}

// IsLocal reports whether a host's name or address is that of this machine.
func IsLocal(host string) bool {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || net.ParseIP(host).IsLoopback()
}

// ClientVariables returns the variables by which the SDKs that can call a server take its address.
//
// An SDK sends its key to wherever its variable points. So a server that is not on this machine gets only the SDKs
// that its address shows, or else that of the commonest dialect.
func ClientVariables(server *url.URL) []URLVariable {
	var chosen []*Provider
	for i := range table {
		if p := &table[i]; p.isAt(server) {
			chosen = append(chosen, p, ownerOf(p))
		}
	}
	isKnown := len(chosen) > 0
	for i := range table {
		p := &table[i]
		isNamed := !isKnown && strings.Contains(server.Host+server.Path, p.Name)
		if p.OwnsDialect && (isNamed || IsLocal(server.Hostname())) {
			chosen = append(chosen, p)
		}
	}
	if len(chosen) == 0 {
		chosen = append(chosen, ownerOf(&table[0]))
	}

	var variables []URLVariable
	for _, p := range chosen {
		for _, v := range p.URLVariables {
			if !slices.ContainsFunc(variables, func(other URLVariable) bool { return other.Name == v.Name }) {
				variables = append(variables, v)
			}
		}
	}
	return variables
}

// isAt reports whether a URL is the provider's server, or its base URL. Some serve other dialects at other paths.
func (p *Provider) isAt(server *url.URL) bool {
	base, err := url.Parse(strings.Replace(p.BaseURL, regionMark, "region", 1))
	if err != nil {
		return false
	}
	if IsLocal(server.Hostname()) {
		return IsLocal(base.Hostname()) && base.Port() == server.Port()
	}
	serverPath := strings.TrimSuffix(server.Path, "/")
	isBase := p.BaseURL == "" || strings.HasPrefix(base.Path, serverPath) || serverPath == base.Path+"/v1"
	return isBase && p.serves(server.Hostname())
}

// ownerOf returns the provider whose SDK speaks the dialect of p, or else p.
func ownerOf(p *Provider) *Provider {
	for i := range table {
		if table[i].OwnsDialect && table[i].Dialect == p.Dialect {
			return &table[i]
		}
	}
	return p
}

// Variable returns what is known of a variable that holds a base URL. Of most, that is only the name.
func Variable(name string) URLVariable {
	for i := range table {
		for _, v := range table[i].URLVariables {
			if v.Name == name {
				return v
			}
		}
	}
	return URLVariable{Name: name}
}
