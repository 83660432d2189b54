package cmd_test

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ssescope/ssescope/cmd"
)

var update = flag.Bool("update", false, "rewrite the expected output of scripts and docs")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ssescope": func() { os.Exit(cmd.Main()) }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", UpdateScripts: *update,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits}})
}

// exits N ARGUMENT... runs ssescope, and requires that exit status.
func exits(script *testscript.TestScript, _ bool, arguments []string) {
	err := script.Exec("ssescope", arguments[1:]...)
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		script.Check(err)
	}
	if strconv.Itoa(status) != arguments[0] {
		script.Fatalf("the exit status is %d, not %s", status, arguments[0])
	}
}
