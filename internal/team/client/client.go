// Package client talks to a team's server: for a workstation that has joined it,
// and for people who read totals or answer requests.
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"example.com/pawl/internal/team"
	"example.com/pawl/internal/version"
)

const (
	// connectLimit is short, since an agent waits on it while the server is away.
	connectLimit = 3 * time.Second
	requestLimit = 12 * time.Second
	maxAnswer    = 256 << 20
)

// A Client is a connection to one server, under one token.
type Client struct {
	m    team.Membership
	http *http.Client
}

// New returns a client for the membership's server.
func New(m team.Membership) (*Client, error) {
	u, err := url.Parse(m.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" ||
		u.Fragment != "" {
		return nil, errors.New("a server's URL looks like https://HOST or https://HOST:PORT, with no token in it")
	}
	if u.Scheme == "http" && !isLoopback(u.Hostname()) {
		return nil, fmt.Errorf("%s would carry the token in the clear; use https", m.URL)
	}
	m.URL = strings.TrimRight(m.URL, "/")
	transport := &http.Transport{
		DialContext:         (&net.Dialer{Timeout: connectLimit}).DialContext,
		TLSHandshakeTimeout: connectLimit,
	}
	if m.CA != "" {
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM([]byte(m.CA)) {
			return nil, errors.New("the certificate authority's file holds no PEM certificate")
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	if m.Proxy != "" {
		transport.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(m.Proxy) }
	}
	return &Client{m, &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// isLoopback reports whether a host name or address is this machine's alone.
func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

// Proxy returns the proxy that the environment names for a server, if any.
func Proxy(server string) string {
	u, err := url.Parse(server)
	if err != nil {
		return ""
	}
	if u, err = http.ProxyFromEnvironment(&http.Request{URL: u}); err != nil || u == nil {
		return ""
	}
	return u.String()
}

// Send delivers a message to the server's ledger. It is a [team.Remote].
func (c *Client) Send(ctx context.Context, m team.Message) (r team.Reply, err error) {
	body, err := json.Marshal(m)
	if err != nil {
		return r, err
	}
	if body, _, err = c.do(ctx, http.MethodPost, team.LedgerPath, body); err == nil {
		err = json.Unmarshal(body, &r)
	}
	return r, err
}

// ErrUnknownToken means that the server has refused the token itself.
var ErrUnknownToken = errors.New("does not know the token, which may be revoked; ask for a new one")

// do returns the body of a successful answer, and the token's name.
func (c *Client) do(ctx context.Context, method, path string, body []byte) (answer []byte, person string, err error) {
	answer, header, err := c.request(ctx, requestLimit, method, path, body)
	return answer, header.Get(team.PersonHeader), err
}

// request returns the body and the header of a successful answer that comes within the limit.
func (c *Client) request(
	ctx context.Context, limit time.Duration, method, path string, body []byte,
) ([]byte, http.Header, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, c.m.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	req.Header.Set("Authorization", "Bearer "+c.m.Token)
	req.Header.Set(team.MachineHeader, c.m.Machine)
	req.Header.Set(team.VersionHeader, version.String())
	var answer []byte
	res, err := c.http.Do(req)
	if err == nil {
		defer res.Body.Close()
		answer, err = io.ReadAll(http.MaxBytesReader(nil, res.Body, maxAnswer))
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		return nil, nil, fmt.Errorf("the certificate of the team's server %s is from an authority that this machine "+
			"does not trust; if that is your team's own, give its certificate to --ca", c.m.URL)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("the team's server %s cannot be reached (%w); try again once it can", c.m.URL, err)
	}
	if err := c.refusal(res, answer); err != nil {
		return nil, nil, err
	}
	return answer, res.Header, nil
}

// refusal returns what is wrong with an answer, if anything.
func (c *Client) refusal(res *http.Response, body []byte) error {
	fromPawl := res.Header.Get(team.PersonHeader) != ""
	switch {
	case res.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("the team's server %s %w", c.m.URL, ErrUnknownToken)
	case !fromPawl && (res.StatusCode == http.StatusNotFound || res.StatusCode == http.StatusMethodNotAllowed):
		return fmt.Errorf("%s is not a team's server, or runs an older Pawl that cannot do this (the answer was %s)",
			c.m.URL, res.Status)
	case !fromPawl: // such as a proxy's error page, or a hotel's sign-in page
		return fmt.Errorf("the team's server %s is not available (the answer was %s)", c.m.URL, res.Status)
	case res.StatusCode != http.StatusOK:
		return fmt.Errorf("the team's server says: %.500s", bytes.TrimSpace(body))
	}
	return nil
}
