package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.com/pawl/internal/guard"
	"example.com/pawl/internal/layout"
	"example.com/pawl/internal/proxy"
)

type mcpOptions struct {
	url, name, project string
	headers            []string
}

func mcpCommand(a *app) *cobra.Command {
	var o mcpOptions
	cmd := &cobra.Command{
		Use:   "mcp [flags] {-- SERVER [ARG...] | --url URL}",
		Short: "Guard an MCP server, for any client",
		Long: "Stand between an MCP client and its server. Each tool call is judged, budgeted,\n" +
			"redacted and recorded; everything else passes through. Give the client this\n" +
			"command in place of the server's.",
		Example: `  pawl mcp -- npx billing-server
  pawl mcp --name billing --project ~/shop -- ./billing
  pawl mcp --url https://example.com --header 'Authorization: Bearer ${TOKEN}'`,
		RunE: func(cmd *cobra.Command, argv []string) error {
			if info, err := os.Stat(o.project); err != nil || !info.IsDir() {
				return fmt.Errorf("--project: %s is not a directory", o.project)
			}
			l, err := layout.Find(o.project)
			if err != nil {
				return err
			}
			l.Root = a.root
			p := &proxy.Proxy{Guard: guard.Opener(l), Name: o.name, Warn: a.warn}
			if p.Dir, err = os.Getwd(); err != nil {
				return err
			}
			if p.Server, p.Fallback, err = o.connect(cmd.Context(), a, argv); err != nil {
				return err
			}
			if broken := p.Guard().Broken; broken != nil {
				a.warn("every tool call is denied until the policy is mended: " + broken.Error())
			}
			return p.Run(cmd.Context(), a.stdin, a.stdout)
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&o.url, "url", "", "guard the streamable HTTP server at `URL`")
	cmd.Flags().StringArrayVar(&o.headers, "header", nil,
		"send `'NAME: VALUE'` with each request; ${VAR} comes from the environment")
	cmd.Flags().StringVar(&o.name, "name", "", "call its tools mcp__`NAME`__TOOL (default: the server's own name)")
	cmd.Flags().StringVar(&o.project, "project", ".", "apply the policy of the project that holds `DIR`")
	return cmd
}

// connect returns the server, and a name for it in case it gives none.
func (o *mcpOptions) connect(ctx context.Context, a *app, argv []string) (server proxy.Server, name string, err error) {
	switch {
	case (len(argv) == 0) == (o.url == ""):
		return nil, "", errors.New("give either the server's command, after --, or --url")
	case o.url == "" && len(o.headers) > 0:
		return nil, "", errors.New("--header needs --url")
	case o.url == "":
		server, err = proxy.Start(ctx, argv, a.stderr)
		return server, filepath.Base(argv[0]), err
	}
	header, err := parseHeaders(o.headers)
	if err != nil {
		return nil, "", err
	}
	if server, err = proxy.Dial(ctx, o.url, header); err != nil {
		return nil, "", err
	}
	u, _ := url.Parse(o.url) // Dial has checked it
	return server, u.Hostname(), nil
}

func parseHeaders(lines []string) (http.Header, error) {
	header := http.Header{}
	var unset error
	for _, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		if !ok {
			return nil, errors.New("--header takes the form 'Name: value'")
		}
		value = os.Expand(value, func(variable string) string {
			value, ok := os.LookupEnv(variable)
			if !ok {
				unset = fmt.Errorf("--header %s: the variable %s is not set", name, variable)
			}
			return value
		})
		header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	return header, unset
}
