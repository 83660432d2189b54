package provider

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/payload"
)

// This file holds what a command that writes its own requests must know of the servers that get them.
// It goes by the words of a refusal and not by models' names, which go stale.

// An Option is a part of a request that the sender can do without, as the words by which refusals name it.
type Option []string

// The options.
var (
	OptionTemperature = Option{"temperature"}
	OptionUsage       = Option{"stream_options", "include_usage"}
	// OpenAI refuses a strict enum with a newline or a quote: "\n is not allowed in string literals for structured
	// outputs (strict=true)", as public bug reports quote it.
	OptionStrict   = Option{"strict"}
	OptionParallel = Option{"parallel"}
	// On Chat, GPT-5.6 and later take tools only with reasoning off: "Function tools with reasoning_effort are not
	// supported ... use /v1/responses or set reasoning_effort to 'none'" (BerriAI/litellm, pull 34569). Some Qwen
	// models say "parameter.enable_thinking must be set to false for non-streaming calls"
	// (alibabacloud.com/help/model-studio/error-code).
	OptionReasoning = Option{"reasoning_effort", "enable_thinking"}
	// From Opus 4.7 and Sonnet 5 on, Claude refuses a budget, and says to use "thinking.type.adaptive"
	// (@ai-sdk/anthropic 4.0.129, anthropic-model-catalog.ts).
	OptionThinkingBudget = Option{"adaptive"}
)

// IsNamedIn reports whether a refusal speaks of the option.
func (o Option) IsNamedIn(refusal string) bool {
	refusal = strings.ToLower(refusal)
	return slices.ContainsFunc(o, func(name string) bool { return strings.Contains(refusal, name) })
}

// A Setting is a field that some servers take at the top of a request, and that is no part of a dialect's writer.
type Setting struct {
	Name  string
	Value payload.JSON
}

// The settings that make a server do something that a test needs.
var (
	// SettingNoStop makes vLLM, SGLang and llama.cpp go on where the model would stop.
	SettingNoStop = Setting{"ignore_eos", payload.JSON("true")}
	// SettingBadBytes forces token 255. In most vocabularies that is a byte which cannot begin a UTF-8 character,
	// and many servers fail when the model writes it.
	SettingBadBytes = Setting{"logit_bias", payload.JSON(`{"255":100}`)}
)

// A ReasoningSwitch turns reasoning on and off at servers that ignore or refuse the dialect's own option.
type ReasoningSwitch struct {
	On, Off   Setting
	Dialect   stream.Dialect // "" for any
	Providers []string       // whose documented way it is
}

// ReasoningSwitches lists the switches that may work in a dialect.
func ReasoningSwitches(dialect stream.Dialect) []ReasoningSwitch {
	all := []ReasoningSwitch{
		// vLLM, SGLang and llama.cpp pass these arguments to the model's chat template.
		{
			On:  Setting{"chat_template_kwargs", payload.JSON(`{"enable_thinking":true}`)},
			Off: Setting{"chat_template_kwargs", payload.JSON(`{"enable_thinking":false}`)},
		},
		// alibabacloud.com/help/en/model-studio/deep-thinking
		{
			On:        Setting{"enable_thinking", payload.JSON("true")},
			Off:       Setting{"enable_thinking", payload.JSON("false")},
			Dialect:   chat,
			Providers: []string{"qwen"},
		},
	}
	return slices.DeleteFunc(all, func(s ReasoningSwitch) bool { return s.Dialect != "" && s.Dialect != dialect })
}

// ByDesign reports whether a provider's healthy streams break a rule, because it is made to work that way.
func ByDesign(provider, rule string) bool {
	known, _ := Named(provider)
	return slices.Contains(known.BreaksByDesign, rule)
}

// RefusesKey reports whether an error's words refuse the key, whatever its status. Gemini does so with a 400.
func RefusesKey(words string) bool {
	return strings.Contains(words, "API key not valid")
}

// HasErrorMessage reports whether a body has an error's message where the makers' SDKs look for it.
func HasErrorMessage(body payload.Value) bool {
	return IsError(body) || body.Get("message").Kind() == payload.String
}

// maxDelay keeps an absurd delay from overflowing.
const maxDelay = 24 * time.Hour

// DelayInHeader returns how long a response's header asks the client to wait. The makers' SDKs read retry-after-ms
// first (openai 7.83.0, client.js), and then Retry-After, which is seconds or a date.
func DelayInHeader(header stream.Header) (delay time.Duration, isGiven bool) {
	delay, isGiven = parseDelay(header["retry-after-ms"], time.Millisecond)
	if isGiven {
		return delay, true
	}
	date, err := http.ParseTime(header["retry-after"])
	if err == nil {
		return max(0, time.Until(date)), true
	}
	return parseDelay(header["retry-after"], time.Second)
}

// These find a delay in the body of a 429, as public bug reports quote them:
//
//	Gemini        "retryDelay": "45.837906927s", and "Please retry in 26.66s." (google.rpc.RetryInfo)
//	OpenAI, Groq  "Please try again in 202ms.", "Please try again in 7m12.5s."
//	Azure         "Please retry after 45 seconds."
//	Kimi          "please try again after 1 seconds"
//	gateways      "retry_after": 5
var (
	delayInWords = regexp.MustCompile(`(?i)` +
		`(?:(?:try again|retry) (?:in|after) |retry_?(?:delay|after(?:_seconds)?)[\\":\s]+)` +
		`((?:\d[\d.]* ?[a-z]* ?)+)`)
	delayPart = regexp.MustCompile(`(?i)(\d+(?:\.\d+)?) ?(ms|milli|m|h|)`)
)

// DelayInBody returns how long the body of a 429 asks the client to wait.
func DelayInBody(body []byte) (delay time.Duration, isGiven bool) {
	match := delayInWords.FindSubmatch(body)
	if match == nil {
		return 0, false
	}
	units := map[string]time.Duration{
		"ms": time.Millisecond, "milli": time.Millisecond, "": time.Second, "m": time.Minute, "h": time.Hour,
	}
	for _, part := range delayPart.FindAllStringSubmatch(string(match[1]), 3) {
		amount, _ := parseDelay(part[1], units[strings.ToLower(part[2])])
		delay += amount
	}
	return delay, true
}

func parseDelay(number string, unit time.Duration) (delay time.Duration, isValid bool) {
	amount, err := strconv.ParseFloat(number, 64)
	isValid = err == nil && amount >= 0
	if !isValid {
		return 0, false
	}
	return time.Duration(min(amount*float64(unit), float64(maxDelay))), true
}
