package integration

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// strictServer serves a sample at one path only, in HTTP/1.1 or else in nothing but cleartext HTTP/2.
func strictServer(t *testing.T, sample, path string, isHTTP2 bool) string {
	replay, _ := listening(t, "replay", "sample:"+sample, "--speed", "0")
	target, _ := url.Parse(replay)
	routes := http.NewServeMux()
	routes.Handle("POST "+path, httputil.NewSingleHostReverseProxy(target))
	server := httptest.NewUnstartedServer(routes)
	if isHTTP2 {
		server.Config.Protocols = new(http.Protocols)
		server.Config.Protocols.SetUnencryptedHTTP2(true)
	}
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

func TestSDKsFindTheProxyThroughTheirVariables(t *testing.T) {
	const azurePath = "/openai/deployments/m/chat/completions"
	for _, test := range []struct {
		client, sample, path string
		// With a provider, the server's address is in its variable. Otherwise --upstream has it.
		provider, variable string
	}{
		{"azure", "openai-tool-calls", azurePath, "azure", "AZURE_OPENAI_ENDPOINT"},
		{"azure-endpoint", "openai-tool-calls", azurePath, "azure", "AZURE_OPENAI_ENDPOINT"},
		{"bedrock", "bedrock-tool-calls", "/model/m/converse-stream", "bedrock", "BEDROCK_BASE_URL"},
		{"anthropic", "anthropic-tool-calls", "/v1/messages", "anthropic", "ANTHROPIC_BASE_URL"},
		{"anthropic", "anthropic-tool-calls", "/v1/messages", "", ""},
		{"ai-sdk-anthropic", "anthropic-tool-calls", "/v1/messages", "anthropic", "ANTHROPIC_BASE_URL"},
		{"ai-sdk-anthropic", "anthropic-tool-calls", "/v1/messages", "", ""},
	} {
		t.Run(test.client+"/"+test.provider, func(t *testing.T) {
			upstream := strictServer(t, test.sample, test.path, test.client == "bedrock")
			environment := []string{"PATH=" + os.Getenv("PATH"), "AWS_BEARER_TOKEN_BEDROCK=k"}
			if test.provider != "" {
				environment = append(environment, test.variable+"="+upstream)
				upstream = test.provider
			}
			folder := t.TempDir()
			command := exec.Command(binary, "proxy", "--upstream", upstream, "--dir", folder,
				"--", "node", "--import", "./loopback.mjs", "proxied.mjs", test.client)
			command.Env = environment
			var messages bytes.Buffer
			command.Stderr = &messages
			called, err := command.Output()
			if err != nil || !strings.Contains(string(called), "get_weather") {
				t.Fatalf("got %v and %q\n%s", err, called, &messages)
			}
			contains(t, ssescope("inspect", folder), "get_weather", "complete")
		})
	}
}
