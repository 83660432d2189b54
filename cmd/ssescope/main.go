// Command ssescope inspects, validates and compares streamed LLM responses.
package main

import (
	"os"

	"github.com/ssescope/ssescope/cmd"
)

func main() { os.Exit(cmd.Main()) }
