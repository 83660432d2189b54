package repeat

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/ssescope/ssescope/cmd/internal/spend"
)

// uncountedFolder holds the exchanges that are in no figure, such as a 429 that was waited out. It is hidden, so that
// reading a run's folder gives the run's own counts.
const uncountedFolder = ".uncounted"

var notInFileName = regexp.MustCompile(`[^\w.-]+`)

// makeFolders makes the run's folder and, if there are several targets, one in it for each.
func (r *Run) makeFolders() error {
	r.folder = r.Dir
	err := spend.MakeFolder(r.Dir)
	if err != nil {
		return err
	}
	if r.Dir == "" {
		r.folder, err = os.MkdirTemp("", "ssescope-")
	}
	if err != nil {
		return fmt.Errorf("there is no temporary folder for the captures, so add --dir: %w", err)
	}
	for i, result := range r.Results {
		result.folder = r.folder
		if len(r.Results) > 1 {
			name := fmt.Sprintf("%d-%.60s", i+1, notInFileName.ReplaceAllString(result.label, "-"))
			result.folder = filepath.Join(r.folder, name)
		}
		err := os.MkdirAll(result.folder, 0o700)
		if err != nil {
			return err
		}
	}
	return nil
}

// A capture is the file of one request, named by the number of its stream.
type capture struct {
	folder   string
	number   int
	attempts int
	exists   bool
}

func (c *capture) path() string { return filepath.Join(c.folder, strconv.Itoa(c.number)+".jsonl") }

// nextAttempt makes way for another attempt at the request, and returns the path to save it under.
func (c *capture) nextAttempt() string {
	c.setAside()
	c.attempts++
	c.exists = true
	return c.path()
}

// setAside moves the latest attempt out of the count. If that fails, the file stays, and is never overwritten.
func (c *capture) setAside() {
	if !c.exists {
		return
	}
	c.exists = false
	aside := filepath.Join(c.folder, uncountedFolder)
	_ = os.MkdirAll(aside, 0o700)
	_ = os.Rename(c.path(), filepath.Join(aside, fmt.Sprintf("%d-%d.jsonl", c.number, c.attempts)))
}

// removeUnnamedCaptures leaves in a temporary folder only the faulty streams and the examples.
func (r *Run) removeUnnamedCaptures() error {
	if r.Dir != "" {
		return nil
	}
	var errs []error
	for _, result := range r.Results {
		kept := result.namedCaptures()
		entries, err := os.ReadDir(result.folder)
		errs = append(errs, err)
		for _, entry := range entries {
			path := filepath.Join(result.folder, entry.Name())
			if !kept[path] {
				errs = append(errs, os.RemoveAll(path))
			}
		}
		if len(kept) == 0 {
			errs = append(errs, os.Remove(result.folder))
		}
	}
	_ = os.Remove(r.folder) // only if it is empty
	return errors.Join(errs...)
}
