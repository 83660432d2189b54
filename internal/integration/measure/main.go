//go:build linux

// Command measure prints the table of docs/performance.md. Run it from internal/integration.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/ssescope/ssescope/internal/streamtest"
)

type cost struct {
	cpu, wall time.Duration
	mebibytes int64
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// medians runs the commands by turns, so that a busy machine slows all alike.
func medians(runs int, commands ...[]string) []cost {
	all := make([][]cost, len(commands))
	for range runs {
		for i, arguments := range commands {
			command, started := exec.Command(arguments[0], arguments[1:]...), time.Now()
			must(command.Run())
			state := command.ProcessState
			all[i] = append(all[i], cost{state.UserTime() + state.SystemTime(), time.Since(started), state.SysUsage().(*syscall.Rusage).Maxrss >> 10})
		}
	}
	costs := make([]cost, len(commands))
	for i := range all {
		slices.SortFunc(all[i], func(a, b cost) int { return int(a.cpu - b.cpu) })
		costs[i] = all[i][runs/2]
	}
	return costs
}

func main() {
	folder, err := os.MkdirTemp("", "measure")
	must(err)
	defer os.RemoveAll(folder)
	ssescope, baseline, input := filepath.Join(folder, "ssescope"), filepath.Join(folder, "baseline"), filepath.Join(folder, "log")
	os.Setenv("CGO_ENABLED", "0")
	must(exec.Command("go", "build", "-C", "../..", "-o", ssescope, "./cmd/ssescope").Run())
	must(exec.Command("go", "build", "-o", baseline, "./baseline").Run())
	write := func(l streamtest.Log) {
		file, err := os.Create(input)
		must(err)
		must(l.Write(file))
		must(file.Close())
	}
	validate := []string{ssescope, "validate", input}

	fmt.Println("| Log | `validate`, MB/s | `inspect --format json`, MB/s | Baseline, MB/s | Peak of `validate`, MiB |\n| --- | --: | --: | --: | --: |")
	for _, each := range []struct {
		name string
		streamtest.Log
	}{
		{"Chat, 100 MB", streamtest.Log{Bytes: 1e8}}, {"Chat, 1 GB", streamtest.Log{Bytes: 1e9}},
		{"16 streams at a time", streamtest.Log{Bytes: 1e8, Open: 16}}, {"Behind timestamps", streamtest.Log{Bytes: 1e8, Prefix: true}},
		{"Anthropic", streamtest.Log{Bytes: 1e8, Anthropic: true}},
		{"One stream, 100 MB", streamtest.Log{Bytes: 1e8, OneStream: true}}, {"One stream, 1 GB", streamtest.Log{Bytes: 1e9, OneStream: true}},
	} {
		write(each.Log)
		commands := [][]string{validate, {ssescope, "--format", "json", input}}
		if !each.Prefix && !each.Anthropic && each.Bytes < 1e9 {
			commands = append(commands, []string{baseline, input})
		}
		costs, speeds := medians(5, commands...), []string{"", "", ""}
		for i, c := range costs {
			speeds[i] = fmt.Sprintf("%.0f", float64(each.Bytes)/1e6/c.cpu.Seconds())
		}
		fmt.Printf("| %s | %s | %s | %s | %d |\n", each.name, speeds[0], speeds[1], speeds[2], costs[0].mebibytes)
	}

	write(streamtest.Log{Bytes: 5000})
	costs := medians(501, validate, []string{baseline, input})
	fmt.Printf("\nStart to exit on 5 KB: %s; the baseline, %s.\n", costs[0].wall.Round(100*time.Microsecond), costs[1].wall.Round(100*time.Microsecond))
}
