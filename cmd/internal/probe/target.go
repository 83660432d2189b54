package probe

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/ssescope/ssescope/cmd/internal/live"
	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/assemble"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

// A Target is what is tested: a model on a server, or a client, which has only a name.
type Target struct {
	Name     string // as the user wrote it, without credentials
	Model    string
	Provider string // "" for a URL

	base     *url.URL // nil for a provider
	template live.Template
	dialects []*assemble.Dialect
}

// TargetFlags are what the command line says of all targets.
type TargetFlags struct {
	Models   []string       // one for all the URLs, or one for each
	Dialect  stream.Dialect // to try on a URL; "" for the usual ones
	Template live.Template  // the headers
}

// Dialects lists the dialects in which a request can be written.
func Dialects() []stream.Dialect {
	var names []stream.Dialect
	for _, d := range dialect.All() {
		if d.Requests != nil {
			names = append(names, d.Name)
		}
	}
	return names
}

// ParseTargets reads arguments, each of which is a base URL or PROVIDER:MODEL.
func ParseTargets(arguments []string, flags TargetFlags) ([]*Target, error) {
	var targets, urls []*Target
	for _, argument := range arguments {
		target, err := parseTarget(argument, flags)
		if err != nil {
			return nil, err
		}
		targets = append(targets, target)
		if target.base != nil {
			urls = append(urls, target)
		}
		if flags.Template.HasCredential() && target.Provider != targets[0].Provider {
			return nil, errors.New("a credential given with -H would go to every provider; " +
				"put each key in its own variable instead")
		}
	}
	return targets, assignModels(urls, flags.Models)
}

func assignModels(urls []*Target, models []string) error {
	switch {
	case len(urls) == 0 && len(models) > 0:
		return errors.New("--model goes with a URL; PROVIDER:MODEL names its own")
	case len(urls) > 0 && len(models) == 0:
		return errors.New("a URL needs --model NAME; most servers list their models at /v1/models")
	case len(models) > 1 && len(models) != len(urls):
		return errors.New("give --model once for all the URLs, or once for each, in their order")
	}
	for i, target := range urls {
		target.Model = models[min(i, len(models)-1)]
	}
	return nil
}

func parseTarget(argument string, flags TargetFlags) (*Target, error) {
	target := &Target{Name: flags.Template.Conceal(argument), template: flags.Template}
	scheme, rest, _ := strings.Cut(argument, ":")
	if strings.HasPrefix(rest, "//") {
		base, err := live.ParseURL(argument)
		if err != nil {
			return nil, err
		}
		target.base = base
		target.dialects = dialectsAt(base, flags.Dialect)
		return target, nil
	}

	known, isProvider := provider.Named(scheme)
	if !isProvider || rest == "" {
		return nil, fmt.Errorf("%s is not a target; write a URL that begins with http:// or https://, "+
			"or PROVIDER:MODEL with one of %s", target.Name, strings.Join(provider.Names(), ", "))
	}
	if flags.Dialect != "" && flags.Dialect != known.Dialect {
		return nil, fmt.Errorf("%s speaks %s; to try another dialect, give its URL", known.Name, known.Dialect)
	}
	target.Provider = known.Name
	target.Model = rest
	target.dialects = []*assemble.Dialect{dialect.Named(known.Dialect)}
	return target, nil
}

// dialectsAt returns the dialects to try at a base URL. A URL that goes on to the endpoint of
// one dialect, as in a curl command, asks for that dialect, and is cut back to its base.
func dialectsAt(base *url.URL, chosen stream.Dialect) []*assemble.Dialect {
	var usual, ofEndpoint []*assemble.Dialect
	for _, name := range Dialects() {
		d := dialect.Named(name)
		endpoint, _ := d.Requests.Address(url.URL{}, new(payload.Members), "", true)
		path, isEndpoint := strings.CutSuffix(strings.TrimSuffix(base.Path, "/"), endpoint.Path)
		if isEndpoint && ofEndpoint == nil {
			base.Path = path
			ofEndpoint = append(ofEndpoint, d)
		}
		if d.Requests.Compatible {
			usual = append(usual, d)
		}
	}
	switch {
	case chosen != "":
		return []*assemble.Dialect{dialect.Named(chosen)}
	case ofEndpoint != nil:
		return ofEndpoint
	default:
		return usual
	}
}

// modelOfURL returns the model, unless the target's name already has it.
func (t *Target) modelOfURL() string {
	if t.Provider != "" {
		return ""
	}
	return t.Model
}

// inOtherDialect names a provider's model as the target that speaks its other dialect at the same address, or is "".
func (t *Target) inOtherDialect() string {
	own, isProvider := provider.Named(t.Provider)
	for _, name := range provider.Names() {
		other, _ := provider.Named(name)
		if isProvider && own.BaseURL != "" && other.BaseURL == own.BaseURL && other.Dialect != own.Dialect {
			return name + ":" + t.Model
		}
	}
	return ""
}

// request writes a step in the column's dialect, and addresses it to its target.
// If the dialect cannot say something in it, the error is [errors.ErrUnsupported].
func (c *Column) request(st step) (*live.Request, error) {
	t := c.Target
	st.Model = t.Model
	body, err := c.dialect.Requests.Write(&st.Request)
	if err != nil {
		return nil, err
	}
	template := t.template
	template.Body = body.JSON()
	if t.base != nil {
		return template.ToBase(t.base, c.dialect, t.Model, st.Stream)
	}
	known, _ := provider.Named(t.Provider)
	return template.ToProviderAs(*known, t.Model, st.Stream)
}
