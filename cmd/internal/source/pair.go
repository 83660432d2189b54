package source

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// This file finds the request that lies beside a reply, in a file of its own.

// requestSuffix ends the name of a file that holds a request: NAME.request.json is the request of NAME.*.
const requestSuffix = ".request.json"

// requestFileOf returns the path of such a file, or "". For turn.1.sse it is turn.1.request.json, or else
// turn.request.json.
func requestFileOf(path string, exists func(path string) bool) string {
	if strings.HasSuffix(path, requestSuffix) {
		return ""
	}
	for stem := path; filepath.Ext(stem) != ""; {
		stem = strings.TrimSuffix(stem, filepath.Ext(stem))
		if exists(stem + requestSuffix) {
			return stem + requestSuffix
		}
	}
	return ""
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// The words with which people name the two sides of an exchange.
var (
	requestWords = []string{"request", "requests", "req", "input", "in", "body", "payload", "curl"}
	replyWords   = []string{"response", "responses", "resp", "res", "reply", "output", "out", "stream", "chunks", "error"}
)

// A namedFile is an input with what its name says.
type namedFile struct {
	*Input
	exchange                 string // the path without its extension and the words for a side
	namesRequest, namesReply bool
}

func nameOf(in *Input) namedFile {
	file := namedFile{Input: in}
	folder, name := filepath.Split(in.path)
	above, parent := filepath.Split(filepath.Clean(folder))
	words := wordsOf(strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".zst"))
	last := len(words) - 1
	if filepath.Ext(name) != "" && last > 0 && !isSideWord(words[last]) {
		words = words[:last]
	}
	file.exchange = above
	for _, word := range slices.Concat([]string{parent}, words) {
		file.namesRequest = file.namesRequest || slices.Contains(requestWords, word)
		file.namesReply = file.namesReply || slices.Contains(replyWords, word)
		if !isSideWord(word) {
			file.exchange += word + "/"
		}
	}
	return file
}

func isSideWord(word string) bool {
	return slices.Contains(requestWords, word) || slices.Contains(replyWords, word)
}

// wordsOf splits a name such as chatRequest_01.json into its words and numbers, in lower case.
func wordsOf(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, char := range name {
		beginsWord := unicode.IsUpper(char) && unicode.IsLower(previous)
		if beginsWord || unicode.IsDigit(char) != unicode.IsDigit(previous) {
			spaced.WriteByte('_')
		}
		spaced.WriteRune(unicode.ToLower(char))
		previous = char
	}
	return strings.FieldsFunc(spaced.String(), func(char rune) bool { return strings.ContainsRune("_-. ", char) })
}

// pairRequests gives a reply the request whose name differs from its own only by the words for a side, as
// 1-request.json does from 1-response.sse. Failing that, a folder's only request is that of its only reply.
func pairRequests(inputs []*Input) {
	isPaired := requestFilesOf(inputs)
	byExchange := map[string][]namedFile{}
	byFolder := map[string][]namedFile{}
	for _, in := range inputs {
		if in.Size == 0 || in.requestPath != "" || isPaired[in.path] {
			continue
		}
		file := nameOf(in)
		byExchange[file.exchange] = append(byExchange[file.exchange], file)
		if in.Folder != "" {
			byFolder[filepath.Dir(in.path)] = append(byFolder[filepath.Dir(in.path)], file)
		}
	}
	for _, files := range byExchange {
		pair(files, func(file namedFile) bool { return file.namesRequest || extensionOf(file.path) == ".json" })
	}
	for _, files := range byFolder {
		pair(files, func(file namedFile) bool { return file.namesRequest })
	}
}

// pair links the only request among some files to the only reply. A name alone does not make a request.
func pair(files []namedFile, mayBeRequest func(namedFile) bool) {
	const maxFiles = 8 // Among more, one is hardly the only reply, and reading them all twice would be slow.
	if len(files) < 2 || len(files) > maxFiles {
		return
	}
	var requests, replies []namedFile
	for _, file := range files {
		switch {
		case mayBeRequest(file) && holdsOnlyRequest(file.path):
			requests = append(requests, file)
		case file.namesReply || isCaptureName(file.path):
			replies = append(replies, file)
		}
	}
	if len(requests) != 1 || len(replies) != 1 || replies[0].requestPath != "" {
		return
	}
	if requests[0].namesRequest || isSSEName(replies[0].path) || replies[0].namesReply {
		replies[0].requestPath = requests[0].path
	}
}

func requestFilesOf(inputs []*Input) map[string]bool {
	paths := map[string]bool{}
	for _, in := range inputs {
		if in.requestPath != "" {
			paths[in.requestPath] = true
		}
	}
	return paths
}

// withoutRequestFiles leaves out the inputs that are the request of another, and the groups that then are empty.
func withoutRequestFiles(groups [][]*Input) [][]*Input {
	isRequest := requestFilesOf(slices.Concat(groups...))
	var kept [][]*Input
	for _, group := range groups {
		group = slices.DeleteFunc(group, func(in *Input) bool { return isRequest[in.path] })
		if len(group) > 0 {
			kept = append(kept, group)
		}
	}
	return kept
}
