//go:build unix

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// A proxyScenario is a refund sent through `pawl mcp`, beside one sent straight
// to the server.
type proxyScenario struct{ name, policy string }

func proxyScenarios() []proxyScenario {
	return []proxyScenario{{"proxy, limit", policyOf(20)}, {"proxy, budget", policyOf(20) + budget}}
}

// An mcpSession is a running stdio server and its timings.
type mcpSession struct {
	cmd   *exec.Cmd
	in    io.WriteCloser
	out   *bufio.Reader
	times []time.Duration
}

func (b *bench) openSession(policy string, wrapper ...string) (*mcpSession, error) {
	scene, err := b.newScene(policy)
	if err != nil {
		return nil, err
	}
	argv := slices.Concat(wrapper, []string{b.program("billing"), filepath.Join(scene.Home, "refunds.jsonl")})
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = scene.Project, scene.env, os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	s := &mcpSession{cmd: cmd, in: in, out: bufio.NewReader(out)}
	_, err = s.ask(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25",` +
		`"capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}` + "\n" +
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return s, err
}

func (s *mcpSession) ask(request string) ([]byte, error) {
	if _, err := fmt.Fprintln(s.in, request); err != nil {
		return nil, err
	}
	return s.out.ReadBytes('\n')
}

func (s *mcpSession) refund(id int) error {
	began := time.Now()
	answer, err := s.ask(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call",`+
		`"params":{"name":"process_refund",`+
		`"arguments":{"order_id":"A-1001","customer_id":"c0","amount":1}}}`, id))
	s.times = append(s.times, time.Since(began))
	if err == nil && !bytes.Contains(answer, []byte("refunded")) {
		err = fmt.Errorf("the refund failed: %s", answer)
	}
	return err
}

func (s *mcpSession) close() error { return errors.Join(s.in.Close(), s.cmd.Wait()) }

func (b *bench) timeProxies(scenarios []proxyScenario, runs int) error {
	if len(scenarios) == 0 {
		return nil
	}
	table := newTable("\nscenario\tdirect\tproxied\tadded")
	for _, s := range scenarios {
		direct, directErr := b.openSession("")
		proxied, proxiedErr := b.openSession(s.policy, b.program("pawl"), "mcp", "--")
		err := errors.Join(directErr, proxiedErr)
		for id := 1; err == nil && id <= runs; id++ {
			err = errors.Join(direct.refund(id), proxied.refund(id))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		if err := errors.Join(direct.close(), proxied.close()); err != nil {
			return err
		}
		without, with := quantile(direct.times, 0.5), quantile(proxied.times, 0.5)
		fmt.Fprintf(table, "%s\t%.3f ms\t%.3f ms\t%.3f ms\n", s.name, without, with, with-without)
	}
	return table.Flush()
}
