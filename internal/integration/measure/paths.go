//go:build linux

package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ssescope/ssescope/internal/streamtest"
)

// slowPaths times the commands and inputs that cost most by the byte.
func (b bench) slowPaths(recordings string) {
	fmt.Println()
	fmt.Println("| Command | Input | MB | MB/s | Peak, MiB |")
	fmt.Println("| --- | --- | --: | --: | --: |")

	b.writeInput(chatLog(recordings).Write)
	b.printPath("diff", "Two logs of recorded chat", b.input, b.input)

	b.writeInput(writeAgentRun)
	b.printPath("turns", "An agent's run", b.input)
	b.printPath("diff", "Two such runs", b.input, b.input)
	b.printPath("shrink", "An agent's run", b.input)

	for _, each := range []struct {
		name, pattern string
		copies        int
	}{
		{"A folder of small files", "openai-chat/qwen/*.sse", 100},
		{"A folder of YAML cassettes", "conversations/*.y*ml", 5},
		{"A folder of Bedrock's frames", "bedrock/*/*.eventstream", 200},
	} {
		folder := b.copyFiles(filepath.Join(recordings, each.pattern), each.copies)
		b.printPath("validate", each.name, folder)
	}
}

func chatLog(recordings string) streamtest.Recorded {
	return streamtest.Recorded{Folder: recordings, Dialect: "openai-chat", Form: streamtest.AsSSE, Bytes: 20 * megabyte}
}

func (b bench) printPath(command, name string, inputs ...string) {
	var size float64
	for _, input := range inputs {
		size += megabytesIn(input)
	}
	c := medians(5, append([]string{b.ssescope, command}, inputs...))[0]
	fmt.Printf("| `%s` | %s | %.0f | %.0f | %d |\n", command, name, size, size/c.cpu.Seconds(), c.mebibytes)
}

// againstJq times the usual way to get the text out of a chat stream.
func (b bench) againstJq(recordings string) {
	const pipeline = `sed -n 's/^data: {/{/p' "$0" | jq -j '.choices[0].delta.content // empty'`
	fmt.Println()
	fmt.Println("| Input | `ssescope inspect` | `ssescope validate` | `sed` and `jq` |")
	fmt.Println("| --- | --: | --: | --: |")
	printRow := func(name string, runs int) {
		costs := medians(runs,
			[]string{b.ssescope, "inspect", b.input},
			[]string{b.ssescope, "validate", b.input},
			[]string{"sh", "-c", pipeline, b.input})
		fmt.Printf("| %s |", name)
		for _, c := range costs {
			fmt.Printf(" %d ms |", c.cpu.Milliseconds())
		}
		fmt.Println()
	}
	b.writeInput(streamtest.Log{Bytes: 5000}.Write)
	printRow("5 KB, written", 101)
	b.writeInput(chatLog(recordings).Write)
	printRow("20 MB, recorded", 5)
}

// copyFiles returns a new folder with copies of the files that match a pattern.
func (b bench) copyFiles(pattern string, copies int) string {
	folder, err := os.MkdirTemp(filepath.Dir(b.input), "copies")
	must(err)
	paths, err := filepath.Glob(pattern)
	must(err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(err)
		for i := range copies {
			must(os.WriteFile(filepath.Join(folder, fmt.Sprint(i, "-", filepath.Base(path))), data, 0o600))
		}
	}
	return folder
}

func megabytesIn(fileOrFolder string) float64 {
	var size int64
	must(filepath.Walk(fileOrFolder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return err
	}))
	return float64(size) / megabyte
}
