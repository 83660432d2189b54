package provider_test

import (
	"testing"

	"github.com/ssescope/ssescope/internal/provider"
)

func TestAFamilyFromAVersionOn(t *testing.T) {
	models := provider.Models{"gpt-5.6+", "claude-opus-4.7+", "qwen3.5+"}
	for model, want := range map[string]bool{
		"gpt-5.6-sol": true, "gpt-5.10": true, "openai/GPT-7": true, "gpt-5.5": false, "gpt-5-2025-08-07": false,
		"gpt-oss-120b": false, "claude-opus-4-7": true, "us.anthropic.claude-opus-4-7-v1:0": true,
		"claude-opus-5": true, "claude-opus-4-6": false, "claude-opus-4-20250514": false,
		"qwen3.5:9b": true, "qwen3-8b": false, "qwen-plus": false, "": false,
	} {
		if got := models.Has(model); got != want {
			t.Errorf("%q: got %t", model, got)
		}
	}
}

func TestQwensMultimodalModels(t *testing.T) {
	for model, want := range map[string]bool{
		"qwen3.5-plus": true, "qwen3.8-max": true, "qwen-vl-max": true, "qwen2.5-vl-72b-instruct": true,
		"qwen-plus": false, "qwen3-max": false, "qwen3.7-max": false,
	} {
		if got := provider.IsMultimodalQwen(model); got != want {
			t.Errorf("%q: got %t", model, got)
		}
	}
}

func TestAnAddressGetsItsOwnKey(t *testing.T) {
	kimi, _ := provider.Named("kimi")
	for variable, want := range map[string]string{
		"KIMI_BASE_URL": "KIMI_API_KEY", "MOONSHOT_BASE_URL": "MOONSHOT_API_KEY", "": "MOONSHOT_API_KEY",
	} {
		environment := map[string]string{variable: "http://127.0.0.1:9/v1"}
		if got := kimi.KeysToTry(func(name string) string { return environment[name] })[0].Variable; got != want {
			t.Errorf("with %s, %s is tried first", variable, got)
		}
	}
}
