// Command manual writes the man pages and shell completions of a release into a folder.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"github.com/ssescope/ssescope/cmd"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manual FOLDER")
	}
	man, completions := filepath.Join(os.Args[1], "man"), filepath.Join(os.Args[1], "completions")
	root := cmd.New()
	root.DisableAutoGenTag = true
	err := errors.Join(os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "ssescope", Manual: "ssescope manual"}, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, "ssescope.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_ssescope")),
		root.GenFishCompletionFile(filepath.Join(completions, "ssescope.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "ssescope.ps1")))
	if err != nil {
		log.Fatal(err)
	}
}
