// Package hostproxy is the way out of a fence that restricts hosts: an HTTP proxy that
// leads to the hosts which a grant allows. It goes by the host that a request names, and
// never looks inside a tunnel.
package hostproxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	"example.com/pawl/internal/fence"
)

// The limits of a proxy.
const (
	maxHeader     = 64 << 10
	headerTimeout = 30 * time.Second
	dialTimeout   = 30 * time.Second
)

// A Proxy is an [http.Handler] for one fenced command.
type Proxy struct {
	Grant      *fence.Grant
	Registries []string
	// Blocked is told of each refusal before the command is.
	Blocked func(fence.Block)
	// Upstream returns the person's own proxy for a request, or nil. It is as in [http.Transport].
	Upstream func(*http.Request) (*url.URL, error)

	once    sync.Once
	forward httputil.ReverseProxy
}

// Serve reads a job from a keeper and serves its command, until the keeper closes that input.
func Serve(listener net.Listener, input io.Reader, reports io.Writer) error {
	text, err := fence.Receive(input)
	if err != nil {
		return err
	}
	job, err := fence.DecodeJob(text)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	var told fence.Report
	p := &Proxy{Grant: &job.Grant, Registries: Registries(job.Project, job.Home), Upstream: http.ProxyFromEnvironment}
	p.Blocked = func(b fence.Block) {
		mu.Lock()
		defer mu.Unlock()
		if told.Add(b) {
			report := fence.Report{Blocks: []fence.Block{b}}
			_ = fence.Send(reports, report.Encode()) // the answer tells the command too
		}
	}
	server := &http.Server{Handler: p, MaxHeaderBytes: maxHeader, ReadHeaderTimeout: headerTimeout}
	go server.Serve(listener) //nolint:errcheck // it ends when the server is closed
	_, _ = io.Copy(io.Discard, input)
	return server.Close()
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Host == "" {
		http.Error(w, "This is the proxy of Pawl's fence.", http.StatusBadRequest)
		return
	}
	port := cmp.Or(r.URL.Port(), defaultPort(r.URL.Scheme))
	if block, blocked := p.Grant.BlocksHost(r.URL.Hostname(), port, p.Registries); blocked {
		p.Blocked(block)
		http.Error(w, fence.Note([]fence.Block{block}), http.StatusForbidden)
		return
	}
	if r.Method == http.MethodConnect {
		p.tunnel(w, r, net.JoinHostPort(r.URL.Hostname(), port))
		return
	}
	p.once.Do(func() {
		p.forward = httputil.ReverseProxy{
			Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
			Transport: &http.Transport{
				Proxy: p.Upstream, DialContext: dial, DisableCompression: true, MaxIdleConnsPerHost: 32,
			},
			ErrorLog: log.New(io.Discard, "", 0),
		}
	})
	p.forward.ServeHTTP(w, r)
}

func defaultPort(scheme string) string {
	if scheme == "http" {
		return "80"
	}
	return "443"
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	return (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
}

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request, address string) {
	server, fromServer, err := p.connect(r.Context(), address)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer client.Close()
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	var both sync.WaitGroup
	both.Go(func() { pipe(server, buffered) })
	pipe(client, fromServer)
	both.Wait()
}

// pipe copies until one side is done, and then tells the other.
func pipe(to net.Conn, from io.Reader) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); ok && err == nil && half.CloseWrite() == nil {
		return
	}
	to.Close()
}

// connect opens a connection to an address, through the person's own proxy if there is one.
func (p *Proxy) connect(ctx context.Context, address string) (net.Conn, io.Reader, error) {
	upstream, err := p.Upstream(&http.Request{URL: &url.URL{Scheme: "https", Host: address}})
	if err != nil {
		return nil, nil, err
	}
	if upstream == nil {
		conn, err := dial(ctx, "tcp", address)
		return conn, conn, err
	}
	port := cmp.Or(upstream.Port(), defaultPort(upstream.Scheme))
	conn, err := dial(ctx, "tcp", net.JoinHostPort(upstream.Hostname(), port))
	if err != nil {
		return nil, nil, err
	}
	if upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: upstream.Hostname()})
	}
	reader := bufio.NewReader(conn)
	if err := askForTunnel(conn, reader, upstream.User, address); err != nil {
		conn.Close()
		return nil, nil, fmt.Errorf("the proxy %s: %w", upstream.Host, err)
	}
	return conn, reader, nil
}

func askForTunnel(conn net.Conn, reader *bufio.Reader, user *url.Userinfo, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address}
	if user != nil {
		password, _ := user.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		request.Header = http.Header{"Proxy-Authorization": {"Basic " + basic}}
	}
	if err := conn.SetDeadline(time.Now().Add(dialTimeout)); err != nil {
		return err
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // its body is the tunnel
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %s", response.Status)
	}
	return conn.SetDeadline(time.Time{})
}
