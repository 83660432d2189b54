package diff

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ssescope/ssescope/inspect/stream"
	"github.com/ssescope/ssescope/internal/align"
	"github.com/ssescope/ssescope/internal/dialect"
	"github.com/ssescope/ssescope/internal/excerpt"
	"github.com/ssescope/ssescope/internal/payload"
)

// compareRequests compares what the two sides were asked, where both are known.
// An application writes a request of its own, so nothing is expected of that.
func (c *comparison) compareRequests() {
	bodyA := c.A.Exchange.RequestBody
	bodyB := c.B.Exchange.RequestBody
	if c.application != nil || len(bodyA) == 0 || len(bodyB) == 0 {
		return
	}
	if bytes.Equal(bodyA, bodyB) && c.A.Exchange.URL == c.B.Exchange.URL {
		return
	}
	a := dialect.Request(c.A.Stream)
	b := dialect.Request(c.B.Stream)
	if a == nil || b == nil {
		c.compareUnreadRequests(bodyA, bodyB)
		return
	}
	// Whoever compares two runs or two providers may mean the models to differ.
	areTwoProviders := c.A.Provider != "" && c.B.Provider != "" && c.A.Provider != c.B.Provider
	c.report(changed("request.model", quoteOrNull(a.Model), quoteOrNull(b.Model)), c.sameReply && !areTwoProviders)
	if a.Dialect == b.Dialect {
		c.compareItems("request.messages", messagesAsSent(a), messagesAsSent(b))
		c.compareItems("request.tools", toolsAsSent(a), toolsAsSent(b))
		c.compareSettings(settingsBesideModel(a), settingsBesideModel(b))
	} else {
		c.compareItems("request.messages", neutralMessages(a), neutralMessages(b))
		c.compareItems("request.tools", neutralTools(a), neutralTools(b))
		c.compareSettings(neutralSettings(a), neutralSettings(b))
	}
}

// compareUnreadRequests compares bodies that are of no known dialect, or are not JSON.
func (c *comparison) compareUnreadRequests(a, b payload.JSON) {
	switch {
	case payload.Equal(a, b):
	case a.Value().Exists() && b.Value().Exists():
		c.add(c.fieldDifference("request", a, b, payload.Changes(a.Value(), b.Value())))
	default:
		details := detailsOfTexts("", a, b)
		c.add(Difference{Field: "request", A: quote(a), B: quote(b), Summary: "the bodies differ", Details: details})
	}
}

// settingsBesideModel returns a request's settings without the one that names the model, which is compared apart.
func settingsBesideModel(r *stream.Request) *payload.Members {
	settings := new(payload.Members)
	for name, value := range r.Settings.All() {
		if r.Model == "" || !value.Value().Is(r.Model) {
			settings.Set(name, value)
		}
	}
	return settings
}

func (c *comparison) compareSettings(a, b *payload.Members) {
	for _, name := range namesInEither(a, b) {
		// A streamed and a non-streaming request must differ in these.
		isAboutStreaming := strings.HasPrefix(name, "stream") && c.A.NonStreaming != c.B.NonStreaming
		if isAboutStreaming {
			continue
		}
		if changes := valueChanges(a.Get(name), b.Get(name)); len(changes) > 0 {
			c.add(c.fieldDifference("request."+name, a.Get(name), b.Get(name), changes))
		}
	}
}

// A requestItem is a message or a tool of a request.
type requestItem struct {
	path  string
	title string // such as "system message" or "tool get_time"
	text  string // what a message says
	value payload.JSON
}

func (c *comparison) compareItems(field string, a, b []requestItem) {
	byValue := func(item requestItem) string { return string(item.value) }
	byText := func(item requestItem) string { return item.title + " " + item.text }
	byTitle := func(item requestItem) string { return item.title }
	matches := align.Items(a, b, byValue, byText, byTitle)
	for _, match := range matches {
		switch {
		case match.B == align.None:
			item := a[match.A]
			c.add(c.oneSided("request."+item.path, orNull(item.value), null, item.describeAsLone()))
		case match.A == align.None:
			item := b[match.B]
			c.add(c.oneSided("request."+item.path, null, orNull(item.value), item.describeAsLone()))
		default:
			c.compareItem(a[match.A], b[match.B])
		}
	}
	if hasAnotherOrder(a, b, matches) {
		summary := c.nameB + " has them in another order"
		c.add(Difference{Field: field + ".order", A: titlesOf(a), B: titlesOf(b), Summary: summary})
	}
}

// hasAnotherOrder reports whether the items that both sides have come in another order. Which of two equal items was
// matched with which says nothing, so it looks at the items and not at their indexes.
func hasAnotherOrder(a, b []requestItem, matches []align.Match) bool {
	inOrderOfA := partnersOf(matches)
	isComplete := len(inOrderOfA) == len(a) && len(a) == len(b)
	sameItem := func(i, j int) bool { return bytes.Equal(b[i].value, b[j].value) }
	return isComplete && !slices.EqualFunc(inOrderOfA, slices.Sorted(slices.Values(inOrderOfA)), sameItem)
}

func titlesOf(items []requestItem) string {
	titles := make([]string, len(items))
	for i, item := range items {
		titles[i] = item.title
	}
	return quoteAll(titles)
}

func (item requestItem) describeAsLone() string {
	if item.text == "" {
		return "has the " + item.title
	}
	return "has the " + item.title + ": " + excerpt.Quote(item.text)
}

func (c *comparison) compareItem(a, b requestItem) {
	changes := valueChanges(a.value, b.value)
	if a.text == b.text {
		changes = slices.DeleteFunc(changes, isOnlyAnotherForm)
	}
	if len(changes) > 0 {
		c.add(Difference{
			Field:   "request." + a.path,
			A:       orNull(a.value),
			B:       orNull(b.value),
			Summary: "the " + a.title + " differs",
			Details: detailsOfChanges(changes),
		})
	}
}

// isOnlyAnotherForm reports whether a change only writes a string as a list of plain text parts, or the reverse.
func isOnlyAnotherForm(change payload.Change) bool {
	text := change.A
	list := change.B
	if list.Kind() == payload.String {
		text, list = list, text
	}
	if text.Kind() != payload.String || list.Kind() != payload.Array {
		return false
	}
	isOfText := func(v payload.Value) bool {
		return v.Kind() == payload.String && bytes.Contains(text.Bytes(), v.Bytes())
	}
	for part := range list.Children() {
		if part.Len() > 2 || !slices.ContainsFunc(slices.Collect(part.Children()), isOfText) { // a type and a text
			return false
		}
	}
	return true
}

func messagesAsSent(r *stream.Request) []requestItem {
	var items []requestItem
	for _, message := range r.Messages {
		var text strings.Builder
		for _, part := range message.Parts {
			text.WriteString(part.Text)
		}
		title := message.Role + " message"
		items = append(items, requestItem{path: message.Path, title: title, text: text.String(), value: message.Raw})
	}
	return items
}

func toolsAsSent(r *stream.Request) []requestItem {
	var items []requestItem
	for _, tool := range r.Tools {
		items = append(items, requestItem{path: tool.Path, title: titleOfTool(tool), value: tool.Raw})
	}
	return items
}

func titleOfTool(tool stream.Tool) string {
	if tool.Name == "" {
		return "built-in tool"
	}
	return tool.Name + " tool"
}

// neutralMessages lists the parts of a request's messages, because dialects group them into messages differently.
func neutralMessages(r *stream.Request) []requestItem {
	var items []requestItem
	for _, message := range r.Messages {
		for _, part := range message.Parts {
			item := requestItem{path: cmp.Or(part.Path, message.Path), title: string(part.Kind), text: part.Text}
			value := new(payload.Members)
			switch part.Kind {
			case stream.PartText:
				item.title = message.Role + " message"
				value.SetText("role", message.Role).SetText("text", part.Text)
			case stream.PartCall:
				item.text = part.Name
				arguments := payload.JSON(cmp.Or(part.Text, "{}")).Canonical()
				value.SetText("name", part.Name).SetText("arguments", string(arguments))
			case stream.PartOther: // each dialect has its own form of an image or a file
				item.title = "attachment"
				item.text = ""
			default:
				value.SetText(string(part.Kind), part.Text)
			}
			item.value = value.JSON()
			items = append(items, item)
		}
	}
	return items
}

func neutralTools(r *stream.Request) []requestItem {
	var items []requestItem
	for _, tool := range r.Tools {
		value := new(payload.Members).
			SetText("name", tool.Name).
			SetText("description", tool.Description).
			Set("schema", tool.Schema)
		items = append(items, requestItem{path: tool.Path, title: titleOfTool(tool), value: value.JSON()})
	}
	return items
}

// neutralSettings returns the settings that have a meaning in every dialect, where they are not the default.
func neutralSettings(r *stream.Request) *payload.Members {
	settings := new(payload.Members)
	if r.ToolChoice != stream.ToolsAuto {
		settings.SetText("tool_choice", string(r.ToolChoice))
	}
	settings.Set("allowed_tools", payload.JSON(quoteAll(r.AllowedTools)))
	settings.Set("stop", payload.JSON(quoteAll(r.Stop)))
	settings.SetText("reasoning", string(r.Reasoning))
	settings.Set("schema", r.Schema)
	if r.OneCall {
		settings.Set("parallel_tool_calls", payload.JSON("false"))
	}
	if r.WantsJSON {
		settings.SetText("response_format", "json")
	}
	if r.Choices > 1 {
		settings.Set("n", payload.Integer(r.Choices))
	}
	if r.TokenLimit > 0 {
		settings.Set("token_limit", payload.Integer(r.TokenLimit))
	}
	if r.Temperature != nil {
		settings.Set("temperature", strconv.AppendFloat(nil, *r.Temperature, 'g', -1, 64))
	}
	return settings
}
