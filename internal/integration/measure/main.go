//go:build linux

// Command measure prints the tables of docs/performance.md. Run it from internal/integration.
package main

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/ssescope/ssescope/internal/streamtest"
)

const megabyte = 1e6

// A bench is the paths of the two programs, and of the log that they read.
type bench struct {
	ssescope, baseline, input string
}

func main() {
	folder, err := os.MkdirTemp("", "measure")
	must(err)
	defer os.RemoveAll(folder)
	b := bench{
		ssescope: filepath.Join(folder, "ssescope"),
		baseline: filepath.Join(folder, "baseline"),
		input:    filepath.Join(folder, "log"),
	}
	must(os.Setenv("CGO_ENABLED", "0"))
	must(exec.Command("go", "build", "-C", "../..", "-o", b.ssescope, "./cmd/ssescope").Run())
	must(exec.Command("go", "build", "-o", b.baseline, "./baseline").Run())

	if recordings := os.Getenv("SSESCOPE_RECORDINGS"); recordings != "" {
		b.recorded(recordings)
		b.slowPaths(recordings)
		b.againstJq(recordings)
	}
	b.synthetic()
	b.startUp()
}

func (b bench) recorded(folder string) {
	printHead()
	for _, each := range streamtest.RecordedLogs(folder, 80*megabyte) {
		isCleanChat := each.Dialect == "openai-chat" && each.Form == streamtest.AsSSE
		b.printRow(each.String(), each.Write, isCleanChat)
	}
}

func (b bench) synthetic() {
	printHead()
	for _, each := range []struct {
		name string
		streamtest.Log
	}{
		{"Chat, 100 MB", streamtest.Log{Bytes: 100 * megabyte}},
		{"Chat, 1 GB", streamtest.Log{Bytes: 1000 * megabyte}},
		{"16 streams at a time", streamtest.Log{Bytes: 100 * megabyte, Open: 16}},
		{"Behind timestamps", streamtest.Log{Bytes: 100 * megabyte, Prefix: true}},
		{"Anthropic", streamtest.Log{Bytes: 100 * megabyte, Anthropic: true}},
		{"One stream, 1 GB", streamtest.Log{Bytes: 1000 * megabyte, OneStream: true}},
	} {
		isCleanChat := !each.Prefix && !each.Anthropic
		isQuick := each.Bytes <= 100*megabyte
		b.printRow(each.name, each.Write, isCleanChat && isQuick)
	}
}

func (b bench) startUp() {
	b.writeInput(streamtest.Log{Bytes: 5000}.Write)
	costs := medians(501, []string{b.ssescope, "validate", b.input}, []string{b.baseline, b.input})
	const precision = 100 * time.Microsecond
	fmt.Printf("\nStart to exit on 5 KB: %s; the baseline, %s.\n",
		costs[0].wall.Round(precision), costs[1].wall.Round(precision))
}

func printHead() {
	fmt.Println()
	fmt.Println("| Log | `validate`, MB/s | `inspect --format json`, MB/s | Baseline, MB/s | Peak of `validate`, MiB |")
	fmt.Println("| --- | --: | --: | --: | --: |")
}

func (b bench) printRow(name string, write func(io.Writer) error, withBaseline bool) {
	size := b.writeInput(write)
	commands := [][]string{{b.ssescope, "validate", b.input}, {b.ssescope, "inspect", "--format", "json", b.input}}
	if withBaseline {
		commands = append(commands, []string{b.baseline, b.input})
	}
	costs := medians(5, commands...)
	var speeds [3]string
	for i, c := range costs {
		speeds[i] = fmt.Sprintf("%.0f", float64(size)/megabyte/c.cpu.Seconds())
	}
	fmt.Printf("| %s | %s | %s | %s | %d |\n", name, speeds[0], speeds[1], speeds[2], costs[0].mebibytes)
}

func (b bench) writeInput(write func(io.Writer) error) (size int64) {
	file, err := os.Create(b.input)
	must(err)
	must(write(file))
	size, err = file.Seek(0, io.SeekCurrent)
	must(err)
	must(file.Close())
	return size
}

type cost struct {
	cpu, wall time.Duration
	mebibytes int64
}

// medians runs the commands by turns, so that a busy machine slows all alike.
func medians(runs int, commands ...[]string) []cost {
	all := make([][]cost, len(commands))
	for range runs {
		for i, arguments := range commands {
			all[i] = append(all[i], costOf(arguments))
		}
	}
	var middle []cost
	for _, costs := range all {
		slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.cpu, b.cpu) })
		middle = append(middle, costs[runs/2])
	}
	return middle
}

func costOf(arguments []string) cost {
	command := exec.Command(arguments[0], arguments[1:]...)
	started := time.Now()
	err := command.Run()
	state := command.ProcessState
	foundFaults := state.ExitCode() == 1 // Some recorded streams have them.
	if !foundFaults {
		must(err)
	}
	return cost{
		cpu:       state.UserTime() + state.SystemTime(),
		wall:      time.Since(started),
		mebibytes: state.SysUsage().(*syscall.Rusage).Maxrss >> 10,
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
