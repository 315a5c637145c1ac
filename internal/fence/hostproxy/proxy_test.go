package hostproxy

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/pawl/internal/fence"
)

func TestProxy(t *testing.T) {
	hello := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "hello "+r.URL.RawQuery) })
	plain, secure, unlisted := httptest.NewServer(hello), httptest.NewTLSServer(hello), httptest.NewTLSServer(hello)
	for _, server := range []*httptest.Server{plain, secure, unlisted} {
		t.Cleanup(server.Close)
	}
	var blocks, chained atomic.Int32
	start := func(grant *fence.Grant, upstream *url.URL) *url.URL {
		p := &Proxy{Grant: grant, Upstream: http.ProxyURL(upstream), Blocked: func(fence.Block) { blocks.Add(1) }}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Proxy-Authorization") == "Basic YTpi" {
				chained.Add(1)
			}
			p.ServeHTTP(w, r)
		}))
		t.Cleanup(server.Close)
		address, _ := url.Parse(server.URL)
		return address
	}
	persons := start(&fence.Grant{}, nil)
	persons.User = url.UserPassword("a", "b")
	grant := &fence.Grant{Mode: fence.Tight}
	grant.Hosts = []string{plain.Listener.Addr().String(), secure.Listener.Addr().String()}

	for _, upstream := range []*url.URL{nil, persons} {
		transport := secure.Client().Transport.(*http.Transport).Clone()
		transport.Proxy = http.ProxyURL(start(grant, upstream))
		t.Cleanup(transport.CloseIdleConnections)
		for address, want := range map[string]string{
			plain.URL + "?a;b": "hello a;b", secure.URL: "hello ", unlisted.URL: "Forbidden",
			"http://" + unlisted.Listener.Addr().String(): "did not let this command connect to 127.0.0.1",
		} {
			var got []byte
			if response, err := (&http.Client{Transport: transport}).Get(address); err != nil {
				got = []byte(err.Error())
			} else {
				got, _ = io.ReadAll(response.Body)
				response.Body.Close()
			}
			if !strings.Contains(string(got), want) {
				t.Errorf("%s through %v: %s", address, upstream, got)
			}
		}
	}
	if blocks.Load() != 4 || chained.Load() != 2 {
		t.Errorf("%d blocks, and %d requests through the person's proxy", blocks.Load(), chained.Load())
	}
}

// through sends a request's first line to a proxy, and returns all of the answer.
func through(t *testing.T, proxy net.Addr, line, after string) string {
	t.Helper()
	conn, err := net.Dial("tcp", proxy.String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	_, _ = io.WriteString(conn, line+" HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n")
	answer := bufio.NewReader(conn)
	status, _ := answer.ReadString('\n')
	_, _ = io.WriteString(conn, after)
	_ = conn.(*net.TCPConn).CloseWrite()
	rest, _ := io.ReadAll(answer)
	return status + string(rest)
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

func TestServe(t *testing.T) {
	// This server answers only once it has heard everything.
	server, listener := listen(t), listen(t)
	go func() {
		if conn, err := server.Accept(); err == nil {
			defer conn.Close()
			text, _ := io.ReadAll(conn)
			_, _ = io.WriteString(conn, "heard "+string(text))
		}
	}()
	job := &fence.Job{Grant: fence.Grant{Mode: fence.Tight, Reaches: []string{server.Addr().String()}}}
	input, keeper := io.Pipe()
	var reports bytes.Buffer
	ended := make(chan error)
	go func() { ended <- Serve(listener, input, &reports) }()
	_ = fence.Send(keeper, job.Encode())
	for _, c := range [][2]string{
		{"CONNECT " + server.Addr().String(), "heard all"}, {"GET /", "This is the proxy"},
		{"CONNECT 127.0.0.1:1", "403"}, {"CONNECT 127.0.0.1:2", "403"},
	} {
		if got := through(t, listener.Addr(), c[0], map[string]string{"heard all": "all"}[c[1]]); !strings.Contains(got, c[1]) {
			t.Errorf("%s: %s", c[0], got)
		}
	}
	keeper.Close()
	if err := <-ended; err != nil || strings.Count(reports.String(), "block") != 1 {
		t.Errorf("%v, and the reports %q", err, &reports)
	}
	for input, want := range map[string]string{"": "EOF", "\x00\x00\x00\x01a": "another version"} {
		if err := Serve(listener, strings.NewReader(input), &reports); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with the job %q: %v", input, err)
		}
	}
}

func TestAnUpstreamThatFails(t *testing.T) {
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) }))
	defer refusing.Close()
	mute := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer mute.Close()
	closed := listen(t)
	closed.Close()
	for upstream, want := range map[string]string{
		refusing.URL: "it answered 418", mute.URL: "EOF", "http://" + closed.Addr().String(): "refused", "::": "missing protocol",
		strings.Replace(refusing.URL, "http", "https", 1): "tls:",
	} {
		proxy := httptest.NewServer(&Proxy{Grant: &fence.Grant{}, Upstream: func(*http.Request) (*url.URL, error) { return url.Parse(upstream) }})
		got := through(t, proxy.Listener.Addr(), "CONNECT "+closed.Addr().String(), "")
		if proxy.Close(); !strings.Contains(got, "502") || !strings.Contains(got, want) {
			t.Errorf("through %s: %s", upstream, got)
		}
	}
	if defaultPort("http") != "80" || defaultPort("https") != "443" {
		t.Error("a default port is wrong")
	}
}

func TestRegistries(t *testing.T) {
	home := t.TempDir()
	for name, text := range map[string]string{
		"app/services/api/go.mod": "", "app/node_modules/a/Cargo.toml": "", "app/a/b/c/Gemfile": "",
		"app/.npmrc":          "# registry=https://old.test\r\n@a:registry=https://u:p@npm.test:8443/x\r\nhomepage=https://home.test/registry\r\n",
		"app/.hidden/mix.exs": "", "app/pip.conf": "; index-url = https://old.test\nindex-url = https://pip.test\n",
		"app/uv.toml": "url = 'https://uv.test'\n",
		".npmrc":      "registry=https://mine.test\n",
	} {
		if err := fence.WriteFile(filepath.Join(home, name), []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	for name := range strings.FieldsSeq(registryVariables) {
		t.Setenv(name, "")
	}
	t.Setenv("GOPROXY", "https://go.test,direct")
	want := []string{"proxy.golang.org", "sum.golang.org", "go.test", "npm.test:8443", "pip.test", "uv.test", "mine.test"}
	if got := Registries(filepath.Join(home, "app"), home); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
