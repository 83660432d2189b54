package integration

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ssescope/ssescope/internal/streamtest"
)

var screenshot = flag.String("screenshot", "", "a folder for the pictures in the docs")

// A tab shows one report in Chromium.
type tab struct {
	*testing.T
	ctx context.Context
}

// open shows a command's report, in which each link must have one target.
// When the test ends, there must have been no request and no console message.
func open(t *testing.T, arguments ...string) tab {
	report, err := exec.Command(binary, append(arguments, "--format", "html")...).Output()
	if len(report) == 0 { // Many reports come with exit status 1.
		t.Fatalf("%v wrote no page: %v", arguments, err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "report.html", time.Time{}, bytes.NewReader(report))
	}))
	t.Cleanup(server.Close)
	page := visit(t, server.URL+"/")
	page.holds(`all("a[href]").every((link) => all("[id='" + link.getAttribute("href").slice(1) + "']").length === 1)`)
	return page
}

// visit shows a page, which may ask for nothing but itself.
func visit(t *testing.T, address string) tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.WindowSize(1280, 900))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	t.Cleanup(cancel)

	page := tab{t, ctx}
	page.forbidRequestsAndMessages(address)
	page.do(chromedp.Navigate(address))
	return page
}

func (page tab) forbidRequestsAndMessages(ownURL string) {
	var mutex sync.Mutex
	var unwanted []string
	loaded := false // which shows that requests are seen
	err := chromedp.Listen(page.ctx, func(event any) {
		mutex.Lock()
		defer mutex.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if e.Request.URL == ownURL {
				loaded = true
			} else if e.Request.URL != "data:," {
				unwanted = append(unwanted, "a request to "+e.Request.URL)
			}
		case *log.EventEntryAdded:
			unwanted = append(unwanted, e.Entry.Text)
		case *runtime.EventExceptionThrown:
			unwanted = append(unwanted, e.ExceptionDetails.Text)
		case *runtime.EventConsoleAPICalled:
			unwanted = append(unwanted, "a console message")
		}
	})
	if err != nil {
		page.Fatal(err)
	}
	page.Cleanup(func() {
		mutex.Lock()
		defer mutex.Unlock()
		if len(unwanted) > 0 || !loaded {
			page.Errorf("the page made %q", unwanted)
		}
	})
}

func (page tab) do(actions ...chromedp.Action[chromedp.Void]) {
	page.Helper()
	if err := chromedp.Do(page.ctx, actions...); err != nil {
		page.Fatal(err)
	}
}

func (page tab) click(selector string) {
	page.Helper()
	page.do(chromedp.Click(chromedp.CSS(selector)))
}

// helpers are the functions that a test's JavaScript may use.
const helpers = `
	const $ = (selector) => document.querySelector(selector);
	const all = (selector) => [...document.querySelectorAll(selector)];
	const box = (selector) => $(selector).getBoundingClientRect();
	const isSeen = (selector) => {
		const { left, top, width, height } = $(selector).getClientRects()[0];
		return $(selector).contains(document.elementFromPoint(left + width / 2, top + height / 2));
	};
	const contrast = (selector) => {
		const luminance = (colour) => {
			const [r, g, b] = colour.match(/[\d.]+/g).map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4);
			return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
		};
		const style = getComputedStyle($(selector));
		const ratio = luminance(style.color) / luminance(style.backgroundColor);
		return Math.max(ratio, 1 / ratio);
	};
`

func (page tab) evaluate(expression string) string {
	page.Helper()
	text, err := chromedp.Run(page.ctx, chromedp.Evaluate[string]("{"+helpers+"String("+expression+")}"))
	if err != nil {
		page.Fatal(expression, ": ", err)
	}
	return text
}

// holds requires that each JavaScript expression is true.
func (page tab) holds(expressions ...string) {
	page.Helper()
	for _, expression := range expressions {
		if got := page.evaluate(expression); got != "true" {
			page.Errorf("%s is %s", expression, got)
		}
	}
}

// shows requires that the elements of a selector show each text.
func (page tab) shows(selector string, wanted ...string) {
	page.Helper()
	text := page.evaluate(fmt.Sprintf(`all(%q).map((e) => e.innerText ?? e.textContent).join("\n")`, selector))
	contains(page.T, text, wanted...)
}

// waitUntil gives a JavaScript expression some seconds to become true.
func (page tab) waitUntil(expression string) {
	page.Helper()
	for range 200 {
		if page.evaluate(expression) == "true" {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	page.Fatalf("%s did not become true", expression)
}

// photograph saves a picture for the docs, if the flag asks for them.
func (page tab) photograph(name string, height int64) {
	if *screenshot == "" {
		return
	}
	page.do(chromedp.EmulateViewport(1280, height))
	image, err := chromedp.Run(page.ctx, chromedp.CaptureScreenshot())
	if err != nil {
		page.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(*screenshot, name), image, 0o644); err != nil {
		page.Fatal(err)
	}
}

func saved(t *testing.T, text string) string {
	file := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestChoosingText(t *testing.T) {
	page := open(t, "validate", "sample:slow-capture")
	page.shows("#panel", "event 18", "no event came") // the first finding's
	page.photograph("report.png", 930)
	page.click(".pieces span:nth-child(3)")
	page.shows("#panel", "event 4", `"content":" ferry"`, `"content": " ferry"`)
	page.holds(`$("#sent .field").textContent === '"content":" ferry"'`, `$("#indented .field") !== null`)
	page.shows("#stream", "sample:slow-capture")
	page.do(chromedp.KeyEvent(kb.ArrowRight))
	page.shows("#panel", "event 5", `"content":" to"`)
}

func TestThePanelShowsBytesAsSent(t *testing.T) {
	t.Run("cut inside a string", func(t *testing.T) {
		const cut = `{"id": "c", "choices": [{"delta": {"content": "two  spaces, and {a brace`
		page := open(t, "validate", saved(t, streamtest.Role("c")+"data: "+cut))
		page.click(".headline small a")
		page.shows("#sent", cut)
		page.holds(`$("#indented").hidden`)
	})
	t.Run("a fault past the limit", func(t *testing.T) {
		long := `"content":"` + strings.Repeat("a b ", 5000) + `","tool_calls":7`
		page := open(t, "validate", saved(t, streamtest.Role("c")+streamtest.Chunk("c", long, "")+streamtest.Stop("c")))
		page.click(".finding.bad .headline small a")
		page.shows("#sent", `"a b a b `, "bytes not shown")
		page.holds(`$("#sent .fault.bad").textContent === '"tool_calls":7'`, `isSeen("#sent .fault.bad")`)
	})
	t.Run("a framing fault", func(t *testing.T) {
		unspaced := strings.Replace(streamtest.Text("c", "Hi"), "data: ", "data:", 1)
		page := open(t, "validate", "--notes", saved(t, streamtest.Role("c")+unspaced+streamtest.Stop("c")))
		page.click(".headline small a")
		page.shows("#sent", `data:{"id":"c"`, "}↵\n↵")
	})
}

func TestAChosenFindingStaysInView(t *testing.T) {
	long := streamtest.Chat("c", slices.Repeat([]string{"a\n", "b\n", "c\n"}, 100)...)
	file := saved(t, strings.TrimSuffix(long, streamtest.Done))
	for _, scheme := range []string{"light", "dark"} {
		page := open(t, "validate", file)
		page.evaluate(fmt.Sprintf(`document.documentElement.style.colorScheme = %q`, scheme))
		page.click(".headline small a")
		page.holds(`isSeen(".headline small a")`, `isSeen("#place")`)
		page.click("#locate")
		page.holds(`isSeen("td .chosen")`, `contrast("td .chosen") > 7`)
	}
}

// capture returns a capture whose reads come at the given milliseconds, and which then times out.
func capture(endsAt int, reads map[int]string) string {
	lines := []string{
		`{"ssescope_capture":1,"method":"POST","url":"http://127.0.0.1/v1/chat/completions"}`,
		`{"at_ms":10,"status":200,"headers":{"content-type":"text/event-stream"}}`,
	}
	for _, at := range slices.Sorted(maps.Keys(reads)) {
		lines = append(lines, fmt.Sprintf(`{"at_ms":%d,"data":%q}`, at, reads[at]))
	}
	lines = append(lines, fmt.Sprintf(`{"at_ms":%d,"end":"timeout"}`, endsAt))
	return strings.Join(lines, "\n") + "\n"
}

func TestADiffShowsWhatTheTerminalDoes(t *testing.T) {
	page := open(t, "diff", "sample:openai-tool-calls", "sample:qwen-tool-calls", "sample:kimi-tool-calls")
	page.shows("table", "get_weather", `"city": "上海"`, "I'll check both.")
	page.shows("th", "openai", "qwen", "kimi")

	const habit = `all("tr").find((row) => row.innerText.startsWith("id on later tool fragments"))`
	page.holds(habit + `.querySelector(".warning").textContent.includes('""')`)
	page.evaluate(habit + `.cells[2].querySelector("[data-chunk]").click()`)
	page.shows("#sent", `"id":""`)

	page.do(chromedp.EmulateViewport(375, 667))
	page.waitUntil(`$(".side-by-side").hasAttribute("data-scrolls")`)
	page.holds(`all("td").every((cell) => cell.scrollWidth <= cell.clientWidth)`,
		`document.documentElement.scrollWidth <= 375`)

	page = open(t, "diff", "sample:slow-capture", "sample:gateway-text")
	page.shows("table", "first token", "830 ms")
	page.evaluate(`all("td [data-chunk]").find((piece) => piece.textContent.includes('" not"')).click()`)
	page.shows("#sent", `" not"`)
}

func TestWaitsCommentsAndNotesAreShown(t *testing.T) {
	page := open(t, "validate", saved(t, capture(60_000, map[int]string{
		5_000:  ": keep-alive\n\n",
		20_000: streamtest.Role("c"),
		20_100: streamtest.Text("c", "Hi"),
	})))
	page.shows(".chart text", "20.00 s until the first event", "silent for 39.90 s, to the end")
	page.evaluate(`all("details").forEach((fold) => (fold.open = true))`)
	page.shows("td", "comment keep-alive")
	page.shows(".finding.note", "comment")
}

func TestServerToolsAreInTheMessage(t *testing.T) {
	var events strings.Builder
	for _, event := range []string{
		`{"type":"message_start","message":{"id":"m","role":"assistant","content":[]}}`,
		`{"type":"content_block_start","index":0,"content_block":` +
			`{"type":"server_tool_use","id":"s","name":"web_search","input":{}}}`,
		`{"type":"content_block_delta","index":0,"delta":` +
			`{"type":"input_json_delta","partial_json":"{\"query\":\"ferry\"}"}}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"content_block_start","index":1,"content_block":` +
			`{"type":"web_search_tool_result","tool_use_id":"s","content":[{"title":"Timetable"}]}}`,
		`{"type":"content_block_stop","index":1}`,
	} {
		events.WriteString("data: " + event + "\n\n")
	}
	page := open(t, "inspect", saved(t, events.String()))
	page.shows("section > dl", "web_search", "ferry", "Timetable")
}

func TestTheIndexLeadsWithFailures(t *testing.T) {
	var log strings.Builder
	for i := range 250 {
		log.WriteString(streamtest.Chat(fmt.Sprint("healthy", i), "Hi"))
	}
	log.WriteString(streamtest.Text("roleless", "Hi") + streamtest.Chunk("roleless", `"tool_calls":7`, ""))
	log.WriteString(streamtest.Stop("roleless"))
	log.WriteString(streamtest.Role("cut") + streamtest.Text("cut", "Platform"))
	page := open(t, "validate", saved(t, log.String()))

	page.shows("main > .card:first-child", "252 streams", "leaves out 52")
	page.shows("#index tr:nth-child(1) .badge.bad", "complete, 2 errors")
	page.shows("#index tr:nth-child(2) .badge.bad", "incomplete")

	page.click("#faulty")
	page.holds(`all("section").filter((s) => s.checkVisibility()).length === 2`)
	page.do(chromedp.Focus(chromedp.CSS("#filter")), chromedp.KeyEvent("incomplete"))
	page.shows("#shown", "1 of 200")

	page.click("#index tr:nth-child(2) a")
	page.shows(":target", "Platform")
	page.click(":target .back")
	page.holds(`$(":target").id === "index"`, `isSeen("#filter")`)
}

func TestAtPhoneWidth(t *testing.T) {
	page := open(t, "validate", "sample:slow-capture")
	page.do(chromedp.EmulateViewport(375, 667))
	page.holds(
		`document.documentElement.scrollWidth <= 375`,
		`all(".chart text").every((label) => label.getBoundingClientRect().height >= 11)`,
		`!$("#panel").checkVisibility()`)

	page.evaluate(`$(".pieces span:last-child").scrollIntoView({ block: "end" })`)
	page.evaluate(`$(".pieces span:last-child").click()`)
	page.holds(`isSeen(".pieces .chosen")`, `isSeen("#close")`)
	page.click("#close")
	page.holds(`!$("#panel").checkVisibility()`)
}

func TestConversationsAndProbesFitAPhone(t *testing.T) {
	page := open(t, "turns", "sample:kimi-conversation")
	page.do(chromedp.EmulateViewport(375, 667))
	page.evaluate(`all("details").forEach((fold) => (fold.open = true))`)
	page.shows("main", "history-reasoning-missing", "Weather and time in Zürich?")
	page.holds(`document.documentElement.scrollWidth <= 375`)

	server, _ := listening(t, "replay", "sample:openai-text", "--speed", "0")
	page = open(t, "probe", server, "--model", "m", "--dialect", "openai-chat", "--only", "no-usage")
	page.do(chromedp.EmulateViewport(375, 667))
	page.holds(`document.documentElement.scrollWidth <= 375`)
	page.click("td.bad a")
	page.holds(`isSeen(":target h2")`)
	page.do(chromedp.KeyEvent("n")) // A probe's findings are in folds.
	page.holds(`isSeen(".headline.chosen small a")`, `isSeen("#place")`)
}

func TestTheKeyboard(t *testing.T) {
	page := open(t, "inspect", "sample:openai-text")
	page.click(".pieces span")
	page.holds(`$(".pieces").dispatchEvent(
		new KeyboardEvent("keydown", { key: "ArrowLeft", altKey: true, bubbles: true, cancelable: true }))`)

	page.evaluate(`document.activeElement.blur()`)
	page.holds(`find("ferry")`)
	page.do(chromedp.KeyEvent(kb.ArrowRight))
	page.holds(`$(".pieces .chosen").previousSibling.textContent === " ferry"`)
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `"'></span></script></style></title><img src=/image onerror=console.log(1)>` +
		`<!--<script>console.log(2)</script>`
	call := fmt.Sprintf(`"tool_calls":[{"index":0,"id":%q,"function":{"name":%[1]q,"arguments":%[1]q}}],`+
		`%[1]q:%[1]q`, markup)
	file := saved(t, streamtest.Role(markup)+streamtest.Text(markup, markup)+
		streamtest.Chunk(markup, call, markup)+"data: "+markup+"\n\n")
	for _, arguments := range [][]string{{"inspect", file}, {"diff", file, "sample:qwen-tool-calls"}} {
		page := open(t, arguments...)
		page.evaluate(`all("[data-chunk]").forEach((e) => e.dispatchEvent(new Event("click", { bubbles: true })))`)
		contains(t, page.evaluate(`$("main").textContent`), markup)
		page.holds(`all("img").length === 0`, `all("script").length === 2`, `all("style").length === 1`)
	}
}

func TestALongStreamFoldsAndSaysSoAtThePlace(t *testing.T) {
	file := saved(t, streamtest.Chat("c", slices.Repeat([]string{" one", " two", "."}, 14_000)...))
	page := open(t, "inspect", file)
	contains(t, page.evaluate(`$("main").textContent`), "2,003 events not shown", strings.Repeat(" one two.", 14_000))
	contains(t, page.evaluate(`getComputedStyle($(".pieces [data-remark]"), "::before").content`), "--full")
	page.do(chromedp.Focus(chromedp.CSS(".pieces")), chromedp.KeyEvent(kb.End))
	page.shows("#panel", "line 84001")

	if full := ssescope("inspect", file, "--full", "--format", "html"); strings.Contains(full, `data-remark="`) {
		t.Error("--full leaves something out")
	}
}

func TestShortStreamsLeaveTheirRoomToALongOne(t *testing.T) {
	log := streamtest.Chat("long", slices.Repeat([]string{" one", " two", "."}, 2000)...)
	for i := range 206 {
		log += streamtest.Chat(fmt.Sprint("short", i), "Hi")
	}
	file := saved(t, log)
	open(t, "inspect", file).holds(`all("#s1 .pieces [data-chunk]").length === 6000`, `$("#s201") === null`)
	contains(t, ssescope("inspect", file, "--full", "--format", "html"), `id="s207"`)
}

func TestThePanelHasAnEventsOtherLines(t *testing.T) {
	page := open(t, "inspect", "sample:anthropic-tool-calls")
	page.click(".pieces span")
	page.shows("#sent", "As sent", "event: content_block_delta↵\ndata: {")
}

func TestRightToLeftValuesKeepTheirOrder(t *testing.T) {
	call := `"tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":"[\"אחד\",\"שתיים\"]"}}]`
	page := open(t, "inspect", saved(t, streamtest.Role("c")+streamtest.Chunk("c", call, "tool_calls")+streamtest.Done))
	page.click(".pieces .call")
	page.evaluate(`window.leftOf = (selector, word) => {
		const texts = document.createTreeWalker($(selector), NodeFilter.SHOW_TEXT);
		while (!texts.nextNode().data.includes(word));
		const range = new Range();
		range.setStart(texts.currentNode, texts.currentNode.data.indexOf(word));
		range.setEnd(texts.currentNode, range.startOffset + word.length);
		const { left, top } = range.getClientRects()[0];
		return 10000 * Math.round(top / 10) + left;
	}`)
	page.evaluate(`$("dd .pieces:last-child").id = "arguments"`)
	page.evaluate(`$("#arguments [data-chunk]").click()`)
	page.holds(`leftOf("#arguments", "אחד") < leftOf("#arguments", "שתיים")`,
		`leftOf("#sent", "אחד") < leftOf("#sent", "שתיים")`,
		`leftOf("#summary", "אחד") < leftOf("#summary", "שתיים")`,
		`$("#arguments").textContent === '["אחד","שתיים"]'`)
}

func TestANamedPlaceIsALinkAndThePanelIsOneKeyAway(t *testing.T) {
	page := open(t, "validate", "sample:broken-tool-index")
	page.holds(`all(".verdict a, .finding dd a").length >= 2`,
		`all(".verdict a, .finding dd a").every((a) => getComputedStyle(a).textDecorationLine === "underline")`)
	page.click(".headline p a")
	page.shows("#place", "line 3")
	page.holds(`location.hash === ""`)

	page.do(chromedp.KeyEvent("n"))
	page.shows("#place", "line 5")
	page.do(chromedp.KeyEvent(kb.Enter))
	page.holds(`document.activeElement.id === "panel"`)
	page.do(chromedp.KeyEvent(kb.Escape))
	page.holds(`document.activeElement.matches(".headline small a")`)
}

func TestARefusalLeadsToTheResponse(t *testing.T) {
	page := open(t, "validate", "sample:kimi-conversation")
	page.evaluate(`all(".verdict a").at(-1).click()`)
	page.shows("#panel", "request and response", "stream 3", "HTTP 400", "content-type")
	page.holds(`!$("#chunks").textContent.includes("Weather and time in Zürich?")`)

	// The request of turn 3 lacks what turn 2 streamed.
	page.click("#s3 .side-by-side th a")
	page.shows("#panel", "stream 2", `"reasoning_content"`)
}

func TestTheFilterSurvivesAndHidesNoTarget(t *testing.T) {
	page := open(t, "validate", "sample:openai-text", "sample:broken-cut")
	page.do(chromedp.Focus(chromedp.CSS("#filter")), chromedp.KeyEvent("cut"))
	page.click("#index tr:not([hidden]) a")
	page.do(chromedp.Reload())
	page.evaluate(`history.back()`)
	page.waitUntil(`location.hash === ""`)
	page.holds(`$("#filter").value === "cut"`, `!$("#s1").checkVisibility()`)

	page.evaluate(`location.hash = "s1"`)
	page.waitUntil(`$("#s1").checkVisibility()`)
}
