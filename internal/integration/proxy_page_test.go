package integration

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

func TestTheProxysPageFollowsARun(t *testing.T) {
	replay, _ := listening(t, "replay", "sample:openai-text", "--speed", "0")
	proxy, log := listening(t, "proxy", "--upstream", replay, "--dir", t.TempDir(), "--page")
	address := ""
	for address == "" && log.Scan() {
		_, address, _ = strings.Cut(log.Text(), "Page: ")
	}

	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1280, 400))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	defer stopBrowser()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	page := tab{T: t, ctx: ctx}
	page.do(chromedp.Navigate(address))
	page.shows("main", "No turn yet")

	ask := func(question string) {
		ssescope(proxy+"/chat/completions", "--prompt", question)
		for page.evaluate(fmt.Sprintf(`$("main").textContent.includes(%q)`, question)) != "true" {
			time.Sleep(100 * time.Millisecond) // until the context's time is up
		}
	}
	ask("Which quay?")
	ask("Which berth?")

	// The reader opens the last fold, and scrolls to it.
	page.evaluate(`window.fold = all("details").at(-1)`)
	page.evaluate(`all("details").filter((d) => d.contains(fold)).forEach((d) => { d.open = true })`)
	page.evaluate(`fold.scrollIntoView({ block: "center", behavior: "instant" })`)
	page.evaluate(`window.topOfFold = fold.getBoundingClientRect().top`)
	ask("Which ferry?")
	page.holds(`scrollY > 0`, `fold.isConnected && fold.open`)
	page.holds(`Math.abs(fold.getBoundingClientRect().top - topOfFold) < 2`)
}
