package integration

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/ssescope/ssescope/internal/streamtest"
)

const samplePrices = `{"harbour-1": {"input_cost_per_token": 3e-6, "output_cost_per_token": 15e-6,
	"cache_read_input_token_cost": 3e-7, "cache_creation_input_token_cost": 3.75e-6}}`

// clickOn clicks with the pointer in the middle of an element, which may be a shape of a chart.
func (page tab) clickOn(selector string) {
	page.Helper()
	page.evaluate(fmt.Sprintf(`$(%q).scrollIntoView({ block: "center" })`, selector))
	var x, y float64
	middle := page.evaluate(fmt.Sprintf(`((b) => (b.x + b.width / 2) + " " + (b.y + b.height / 2))(box(%q))`, selector))
	if _, err := fmt.Sscan(middle, &x, &y); err != nil {
		page.Fatal(err)
	}
	page.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y), chromedp.MouseClickXY(x, y))
}

func TestThePicturesOfARunLeadToItsTurns(t *testing.T) {
	page := open(t, "turns", "sample:agent-run", "--prices", saved(t, samplePrices))
	page.photograph("agent-run.png", 1180)
	page.shows(".tiles", "10,054", "$0.0224")

	// The bars are to scale: turn 7 has 2,553 tokens and turn 1 has 742. The cache served nothing in turn 6.
	page.evaluate(`window.bar = (n) => all(".bars a:nth-of-type(" + n + ") rect:not(.slot)")
		.reduce((sum, layer) => sum + layer.getBoundingClientRect().height, 0)`)
	page.holds(`Math.abs(bar(7) / bar(1) - 2553 / 742) < 0.03`, `bar(5) === 0`,
		`/M\S+ 100.00H\S+V/.test($(".bars .level").getAttribute("d").split(/(?=M)/)[1])`,
		`$(".bars a:nth-of-type(6) .flag") !== null`, `box(".lanes").bottom < box("table").top`)
	// The wait before turn 2 is 6.4 s of 25.39 s.
	page.holds(`Math.abs(box(".lanes .call").width / box(".lanes .track").width - 6.4 / 25.39) < 0.01`)

	page.clickOn(".bars a:nth-of-type(4) .slot")
	page.waitUntil(`$(":target")?.textContent === "turn 4"`)
	page.holds(`isSeen(":target")`, `$(":target + dd > details").open`)
	contains(t, page.evaluate(`$(".tooltip").textContent`), "turn 4", "2,200 in")
	page.clickOn(".lanes .call")
	page.waitUntil(`$(":target").textContent === "turn 2"`)

	page.evaluate(`all("td a").find((link) => link.textContent === "definition of crm_search").click()`)
	page.waitUntil(`$(":target").matches("details")`)
	page.shows(":target", "tools[3]", "bytes", "never called", "The cursor of the page before")
	page.evaluate(`all("td a").find((link) => link.textContent === "results of read_file").click()`)
	page.waitUntil(`$(":target").textContent.includes("2026-03-09T09:30Z")`)
	page.shows(":target summary", "messages[6]")

	page.do(chromedp.EmulateViewport(320, 667))
	page.holds(`document.documentElement.scrollWidth <= 320`)
}

func TestAFindingShowsWhatWasStreamedBesideWhatWasSentBack(t *testing.T) {
	page := open(t, "turns", "sample:kimi-conversation")
	page.shows(".side-by-side th", "streamed", "sent back in messages[4]")
	page.holds(`$(".side-by-side td mark").textContent.length > 10`, `!$("#panel").checkVisibility()`)
	page.shows(".side-by-side td:last-child", "nothing")
	page.click(".finding.bad .headline small a")
	page.shows("#sent", `"reasoning_content"`)
	page.holds(`isSeen("#place")`, `box("main").right <= box("#panel").left`)
}

func TestNewTurnsAppearAndTheReaderKeepsTheirPlace(t *testing.T) {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		io.WriteString(w, streamtest.Chat("c", "At nine."))
	}))
	defer upstream.Close()
	address := freeAddress(t)
	proxy := exec.Command(binary, "proxy", "--upstream", upstream.URL, "--dir", t.TempDir(),
		"--page", "--listen", address)
	out, _ := proxy.StdoutPipe()
	start(t, proxy)
	var pageURL string
	for lines := bufio.NewScanner(out); pageURL == "" && lines.Scan(); {
		pageURL = regexp.MustCompile(`http://127\S*[\w-]{20,}\S*`).FindString(lines.Text())
	}
	go io.Copy(io.Discard, out)

	var history []string
	ask := func(question string) {
		history = append(history, fmt.Sprintf(`{"role":"user","content":%q}`, question))
		body := `{"model":"m","stream":true,"messages":[` + strings.Join(history, ",") + `]}`
		url := "http://" + address + "/v1/chat/completions"
		response, err := http.Post(url, "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		io.Copy(io.Discard, response.Body)
		response.Body.Close()
		history = append(history, `{"role":"assistant","content":"At nine."}`)
	}

	page := visit(t, pageURL)
	page.shows("main", "No turn yet")
	for i := range 15 {
		ask(fmt.Sprint("Question ", i+1))
	}
	page.waitUntil(`all(".bars a").length === 15`)
	page.evaluate(`window.fold = $("#c1-turn3 + dd > details"), fold.open = true, fold.scrollIntoView()`)
	page.evaluate(`fold.querySelector("summary").focus(), window.before = fold.getBoundingClientRect().top`)

	// A second conversation brings an index, which pushes everything down.
	ask("Question 16")
	history = nil
	ask("Which quay?")
	page.waitUntil(`$("#index") !== null && all("#s1 .bars a").length === 16`)
	page.shows("main", "Question 16", "Which quay?")
	page.holds(`fold.isConnected && fold.open`, `fold.contains(document.activeElement)`,
		`Math.abs(fold.getBoundingClientRect().top - before) < 2`)
}
