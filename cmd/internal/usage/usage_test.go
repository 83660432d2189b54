package usage

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ssescope/ssescope/inspect/stream"
)

func load(t *testing.T, text string) (*Prices, error) {
	path := filepath.Join(t.TempDir(), "prices.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadPrices(path)
}

func count(n float64) stream.Count { return stream.Count{Value: n, Sent: true} }

const testPrices = "\ufeff" + `{
	"sample_spec": {"input_cost_per_token": "the price"},
	"m": {"input_cost_per_token": 1, "output_cost_per_token": 10, "cache_read_input_token_cost": 0.1,
		"cache_creation_input_token_cost": 1.25, "cache_creation_input_token_cost_above_1hr": 2,
		"input_cost_per_token_above_200k_tokens": 2},
	"host/m": {"input_cost_per_token": 3, "output_cost_per_token": 10},
	"moonshot/m": {"input_cost_per_token": 4, "output_cost_per_token": 10},
	"bare": {"input_cost_per_token": 1, "output_cost_per_token": 10, "output_cost_per_reasoning_token": 20}}`

func TestCost(t *testing.T) {
	prices, err := load(t, testPrices)
	if err != nil {
		t.Fatal(err)
	}
	plain := stream.Usage{Input: count(100), Output: count(2)}
	cached := stream.Usage{Input: count(100), Cached: count(50), Output: count(2)}
	for _, test := range []struct {
		name, provider, model, requested string
		usage                            stream.Usage
		cost, unpriced                   string
	}{
		{"cached tokens are inside the input", "", "m", "", cached, "75", ""},
		{"or outside it", "", "m", "", stream.Usage{CacheOutsideInput: true, Input: count(100), Output: count(2),
			Cached: count(50), CacheWrite: count(14), CacheWriteHour: count(10)}, "150", ""},
		{"a long prompt", "", "m", "", stream.Usage{Input: count(200_001), Output: count(0)}, "400002", ""},
		{"at the threshold", "", "m", "", stream.Usage{Input: count(200_000), Output: count(0)}, "200000", ""},
		{"reasoning has its own price", "", "bare", "",
			stream.Usage{Input: count(1), Output: count(3), Reasoning: count(2)}, "51", ""},
		{"the host's own price", "host", "m", "", plain, "320", ""},
		{"under LiteLLM's name for the host", "kimi", "m", "", plain, "420", ""},
		{"a snapshot of the alias", "", "m-2026-01-02", "m", plain, "120", ""},
		{"another model replied", "", "m-mini", "m", plain, "null", `"m-mini"`},
		{"no price for the cache", "", "bare", "", cached, "null", readPrice},
		{"more cached than input", "", "m", "",
			stream.Usage{Input: count(1), Cached: count(5), Output: count(1)}, "null", "contradict"},
		{"the provider's figure wins", "", "other", "",
			stream.Usage{Input: count(1), Output: count(1), Cost: count(0.5)}, "0.5", ""},
	} {
		s := &stream.Stream{Provider: test.provider, Model: test.model, Usage: &test.usage}
		bill := BillOf(s, test.requested, prices)
		explained := strings.Contains(bill.Unpriced, test.unpriced) && (bill.Unpriced == "") == (test.unpriced == "")
		if bill.Cost.String() != test.cost || !explained {
			t.Errorf("%s: got %s, %q", test.name, bill.Cost, bill.Unpriced)
		}
	}
}

func TestTotalsNeverCountTheUnknownAsZero(t *testing.T) {
	var totals Totals
	totals.Add(BillOf(&stream.Stream{Status: stream.StatusRefused}, "", nil))
	totals.Add(BillOf(&stream.Stream{}, "", nil))
	if totals.Input.Sent || totals.Cost().Sent || totals.WithoutUsage != 1 {
		t.Errorf("with no usage: %+v", totals)
	}
	totals.Add(BillOf(&stream.Stream{Usage: &stream.Usage{Input: count(5), Output: count(1), Cost: count(2)}}, "", nil))
	if totals.Cost() != count(2) || totals.Cached.Sent || totals.CacheWritten.Sent {
		t.Errorf("with a reported cost: %+v", totals)
	}
	totals.Add(BillOf(&stream.Stream{Usage: &stream.Usage{Input: count(5), Output: count(1)}}, "", nil))
	if totals.Cost().Sent || totals.Input != count(10) {
		t.Errorf("with tokens that have no price: %+v", totals)
	}
}

func TestAFileWithNoPricesIsRefused(t *testing.T) {
	for _, text := range []string{"", "[]", `{"m": 3}`, `{"m": {"input": 3}}`} {
		if _, err := load(t, text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}
