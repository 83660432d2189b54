package usage

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
	"github.com/ssescope/ssescope/internal/provider"
)

// The names of prices in LiteLLM's model_prices_and_context_window.json. Each is in dollars for one token.
const (
	inputPrice     = "input_cost_per_token"
	outputPrice    = "output_cost_per_token"
	reasoningPrice = "output_cost_per_reasoning_token"
	readPrice      = "cache_read_input_token_cost"
	writePrice     = "cache_creation_input_token_cost"
	hourWritePrice = "cache_creation_input_token_cost_above_1hr"
)

// longPromptPrice matches the name of a price that replaces another in a request with a longer prompt.
var longPromptPrice = regexp.MustCompile(`^(.+)_above_(\d+)k_tokens$`)

// Prices are those of a user's file, by model.
type Prices struct {
	models map[string]rates
}

// rates are the prices of one model by name, each with its tiers.
type rates map[string][]tier

// A tier is a price for requests whose input is above a number of tokens.
type tier struct{ above, dollars float64 }

// LoadPrices reads a file in the layout of LiteLLM's. It returns nil if the path is "".
func LoadPrices(path string) (*Prices, error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the prices: %w", err)
	}
	var entries map[string]jsontext.Value
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	err = json.Unmarshal(text, &entries, jsontext.AllowDuplicateNames(true))
	if err != nil {
		return nil, fmt.Errorf("%s is not a JSON object of models and their prices: %w", path, err)
	}
	prices := &Prices{models: map[string]rates{}}
	for model, entry := range entries {
		if r := ratesOf(payload.JSON(entry).Value()); r[inputPrice] != nil {
			prices.models[model] = r
		}
	}
	if len(prices.models) == 0 {
		return nil, fmt.Errorf(`%s holds no prices; write them as {"MODEL": {%q: 3e-6, %q: 15e-6}}`,
			path, inputPrice, outputPrice)
	}
	return prices, nil
}

func ratesOf(entry payload.Value) rates {
	r := rates{}
	for field := range entry.Children() {
		dollars, isNumber := field.Float()
		if !isNumber || !plausible(stream.Count{Value: dollars, Sent: true}).Sent {
			continue
		}
		name := field.Name()
		price := tier{above: -1, dollars: dollars}
		if match := longPromptPrice.FindStringSubmatch(name); match != nil {
			thousands, _ := strconv.ParseFloat(match[2], 64)
			name = match[1]
			price.above = 1000 * thousands
		}
		r[name] = append(r[name], price)
	}
	return r
}

// at returns a price for a request with so many tokens of input.
func (r rates) at(name string, input float64) (dollars float64, known bool) {
	var best tier
	for _, t := range r[name] {
		if input > t.above && (!known || t.above > best.above) {
			best = t
			known = true
		}
	}
	return best.dollars, known
}

// snapshotDate matches what follows an alias in the name of the dated model that it stands for.
var snapshotDate = regexp.MustCompile(`^-\d{4}-?\d\d-?\d\d$`)

// lookUp returns the rates of the model that replied. The name that was asked for will do only if the reply
// names no model or a snapshot of it, since a gateway may have fallen back to another.
func (p *Prices) lookUp(s *stream.Stream, requested string) rates {
	names := []string{s.Model}
	suffix, isLonger := strings.CutPrefix(s.Model, requested)
	if s.Model == "" || (isLonger && snapshotDate.MatchString(suffix)) {
		names = append(names, requested)
	}
	// LiteLLM knows some providers by other names, such as moonshot for Kimi.
	server, _ := provider.Named(s.Provider)
	for _, name := range names {
		for _, prefix := range append([]string{s.Provider}, server.Aliases...) {
			if r := p.models[prefix+"/"+name]; r != nil {
				return r
			}
		}
		if r := p.models[name]; r != nil {
			return r
		}
	}
	return nil
}

// charge fills in the cost of a bill, or the reason why it has none.
func (p *Prices) charge(bill *Bill, s *stream.Stream, requested string) {
	model := excerpt.Quote(cmp.Or(s.Model, requested))
	r := p.lookUp(s, requested)
	if r == nil {
		bill.Unpriced = "the prices do not list the model " + model
		return
	}
	t := bill.Tokens
	hourWrites := plausible(s.Usage.CacheWriteHour).Value
	reasoning := 0.0
	if r[reasoningPrice] != nil {
		reasoning = t.Reasoning.Value
	}
	charges := []struct {
		price  string
		tokens float64
	}{
		{inputPrice, t.Input.Value - t.Cached.Value - t.CacheWritten.Value},
		{readPrice, t.Cached.Value},
		{writePrice, t.CacheWritten.Value - hourWrites},
		{hourWritePrice, hourWrites},
		{outputPrice, t.Output.Value - reasoning},
		{reasoningPrice, reasoning},
	}
	total := 0.0
	for _, charge := range charges {
		dollars, known := r.at(charge.price, t.Input.Value)
		switch {
		case charge.tokens < 0:
			bill.Unpriced = "a reply's token counts contradict each other"
			return
		case charge.tokens > 0 && !known:
			bill.Unpriced = "the prices of " + model + " have no " + charge.price
			return
		}
		total += charge.tokens * dollars
	}
	bill.Cost = stream.Count{Value: Round(total), Sent: true}

	paid := inputPrice
	switch {
	case hourWrites > 0:
		paid = hourWritePrice
	case t.CacheWritten.Value > 0:
		paid = writePrice
	}
	full, _ := r.at(paid, t.Input.Value)
	read, known := r.at(readPrice, t.Input.Value)
	bill.MissPenalty = stream.Count{Value: full - read, Sent: known}
}
