package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const nginxConfig = `daemon off; master_process off; pid nginx.pid; events {}
http {
  access_log off;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  gzip_types text/event-stream;
  server {
    listen %s;
    location /health { return 200; }
    location /buffer/gzip { proxy_pass %[2]s; proxy_buffering on; gzip on; }
    location /buffer/plain { proxy_pass %[2]s; proxy_buffering on; }
    location /flush/gzip { proxy_pass %[2]s; proxy_buffering off; gzip on; }
    location /flush/plain { proxy_pass %[2]s; proxy_buffering off; }
  }
}`

func TestBufferingBehindNginx(t *testing.T) {
	upstream, _ := listening(t, "replay", "sample:openai-text", "--gap", "30ms")
	folder := t.TempDir()
	address := freeAddress(t)
	os.WriteFile(filepath.Join(folder, "nginx.conf"), fmt.Appendf(nil, nginxConfig, address, upstream), 0o600)
	start(t, exec.Command("nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"))
	waitFor(t, "http://"+address+"/health", 10*time.Second)

	// Without gzip, what nginx holds depends on the size of its buffer.
	for path, want := range map[string]string{
		"buffer/gzip": "true", "buffer/plain": "either", "flush/gzip": "false", "flush/plain": "false",
	} {
		file := filepath.Join(t.TempDir(), "saved.jsonl")
		live := ssescope("validate", "http://"+address+"/"+path, "-d", "{}", "--save", file)
		for _, said := range []string{live, ssescope("validate", file)} {
			contains(t, said, "1 complete; 0 errors")
			if want != "either" && fmt.Sprint(strings.Contains(said, "timing-buffered")) != want {
				t.Errorf("%s: buffering should be %s in\n%s", path, want, said)
			}
		}
		t.Log(path, strings.SplitN(live, "\n", 2)[0])
		contains(t, ssescope("diff", "sample:openai-text", file), "identical")
	}
}
