package integration

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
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

var screenshot = flag.String("screenshot", "", "a file for the picture in the README")

// open shows a command's report in Chromium. When the test ends, there must have been no request and no console message.
func open(t *testing.T, arguments ...string) context.Context {
	page := ssescope(append(arguments, "--format", "html")...)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) }))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WindowSize(1280, 900))...)
	ctx, closeTab := chromedp.NewContext(ctx)
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)

	var mutex sync.Mutex
	var unwanted []string
	loaded := false // which shows that requests are seen
	err := chromedp.Listen(ctx, func(event any) {
		mutex.Lock()
		defer mutex.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if e.Request.URL == server.URL+"/" {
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
		t.Error(err)
	}
	t.Cleanup(func() {
		cancel()
		closeTab()
		stopBrowser()
		mutex.Lock()
		defer mutex.Unlock()
		if server.Close(); len(unwanted) > 0 || !loaded {
			t.Errorf("the page made %q", unwanted)
		}
	})
	do(t, ctx, chromedp.Navigate(server.URL))
	return ctx
}

func do(t *testing.T, ctx context.Context, actions ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(ctx, actions...); err != nil {
		t.Fatal(err)
	}
}

func evaluate(t *testing.T, ctx context.Context, expression string) string {
	t.Helper()
	text, err := chromedp.Run(ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

const panel = `document.getElementById("chunk").innerText`

func saved(t *testing.T, sse string) string {
	file := filepath.Join(t.TempDir(), "input.sse")
	os.WriteFile(file, []byte(sse), 0o600)
	return file
}

func TestChoosingTextAndFindings(t *testing.T) {
	ctx := open(t, "validate", "sample:slow-capture")
	do(t, ctx, chromedp.Click(chromedp.CSS(`#s1 .pieces span:nth-child(3)`)))
	contains(t, evaluate(t, ctx, panel), "line 6", `"content": " ferry"`)
	if *screenshot != "" {
		do(t, ctx, chromedp.EmulateViewport(1280, 740))
		image, err := chromedp.Run(ctx, chromedp.CaptureScreenshot())
		if err = errors.Join(err, os.WriteFile(*screenshot, image, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	do(t, ctx, chromedp.KeyEvent(kb.ArrowRight))
	contains(t, evaluate(t, ctx, panel), "line 7", `"content": " to"`)
	do(t, ctx, chromedp.Click(chromedp.CSS(`#s1 .finding a`)))
	contains(t, evaluate(t, ctx, panel), "line 20")
	contains(t, evaluate(t, ctx, `document.querySelector("li.chosen").checkVisibility()`), "true")
}

func TestTheIndexLeadsToEachStream(t *testing.T) {
	ctx := open(t, "inspect", "sample:gateway-log")
	do(t, ctx, chromedp.Click(chromedp.CSS(`nav tr:last-child a`)))
	contains(t, evaluate(t, ctx, `document.querySelector(":target").innerText`), "Platform four.")
}

func TestChoosingARowOfADiff(t *testing.T) {
	ctx := open(t, "diff", "sample:openai-text", "sample:gateway-text")
	do(t, ctx, chromedp.Click(chromedp.CSS(`tr.only-a [data-payload]`)))
	contains(t, evaluate(t, ctx, panel), "line 27", `" not"`)
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `"'></span></script></style></title><img src=/image onerror=console.log(1)><script>console.log(2)</script>{{.}}`
	call := fmt.Sprintf(`"tool_calls":[{"index":0,"id":%q,"function":{"name":%[1]q,"arguments":%[1]q}}],%[1]q:%[1]q`, markup)
	file := saved(t, streamtest.Role(markup)+streamtest.Text(markup, markup)+streamtest.Chunk(markup, call, markup)+"data: "+markup+"\n\n")
	for _, arguments := range [][]string{{"inspect", file}, {"diff", file, "sample:qwen-tool-calls"}} {
		ctx := open(t, arguments...)
		evaluate(t, ctx, `document.querySelectorAll("[data-event], [data-payload]").forEach(e => e.dispatchEvent(new Event("click", {bubbles: true})))`)
		contains(t, evaluate(t, ctx, "document.body.textContent"), markup)
		if got := evaluate(t, ctx, `document.querySelectorAll("img, script, style").length`); got != "2" {
			t.Errorf("there are %s images, scripts and styles", got)
		}
	}
}

func TestALongStreamFoldsAndSaysSo(t *testing.T) {
	ctx := open(t, "inspect", saved(t, streamtest.Chat("c", slices.Repeat([]string{" one", " two", "."}, 4000)...)))
	contains(t, evaluate(t, ctx, "document.body.textContent"), "2,003 events not shown", strings.Repeat(" one two.", 4000))
	do(t, ctx, chromedp.Focus(chromedp.CSS(".pieces")), chromedp.KeyEvent(kb.End))
	contains(t, evaluate(t, ctx, panel), "line 24001")
}
