package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"example.com/pawl/internal/team/server"
	"example.com/pawl/internal/webhook"
)

func serveCommand(a *app) *cobra.Command {
	var (
		endpoint   server.Endpoint
		config     server.Config
		policyFile string
	)
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve a team one policy, shared budgets and one trail",
		Long: "Judges hook events at POST /v1/hooks and through the MCP tool at /mcp, serves\n" +
			"workstations that have joined, and shows the team's dashboard at /.\n\n" +
			"Variables:\n" +
			"  " + databaseVariable + "            keep all state in PostgreSQL, not in files\n" +
			"  " + webhookVariable + "             post requests for approval, and answers, there\n" +
			"  " + webhookSecretVariable + "          sign those posts with a secret of your own\n" +
			"  OTEL_EXPORTER_OTLP_ENDPOINT  export decisions as spans, over OTLP/HTTP",
		Example: `  pawl serve token add support-bot
  pawl serve --policy team.toml
  pawl serve --listen :8443 --tls-cert cert.pem --tls-key key.pem`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if config.Rate <= 0 {
				return errors.New("--rate must be more than zero")
			}
			if config.Policy = server.FromFile(policyFile); policyFile == "" {
				l, err := a.layout()
				if err != nil {
					return err
				}
				config.Policy = server.FromLayers(l)
			}
			config.Log, config.Webhook = a.stderr, os.Getenv(webhookVariable)
			config.WebhookSecret = os.Getenv(webhookSecretVariable)
			config.OTLP = cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"),
				os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")) != ""
			listener, err := endpoint.Listen()
			if err != nil {
				return err
			}
			defer listener.Close()
			return a.withStorage(cmd.Context(), func(storage server.Storage) error {
				config.Storage = storage
				s, err := server.New(cmd.Context(), config)
				if err != nil {
					return err
				}
				return s.Serve(cmd.Context(), listener)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&endpoint.Address, "listen", "127.0.0.1:7295", "listen on `ADDR`; any but loopback needs TLS")
	flags.StringVar(&policyFile, "policy", "", "the team's policy `FILE` (default: the layers of this directory)")
	flags.StringVar(&endpoint.CertFile, "tls-cert", "", "the TLS certificate's `FILE`")
	flags.StringVar(&endpoint.KeyFile, "tls-key", "", "the TLS key's `FILE`")
	flags.BoolVar(&endpoint.BehindProxy, "behind-tls-proxy", false, "state that a proxy in front provides TLS")
	flags.IntVar(&config.Rate, "rate", server.DefaultRate, "the most requests a second from one token")
	cmd.AddCommand(tokenCommand(a), serveVerifyCommand(a), webhookSecretCommand(a))
	return cmd
}

func webhookSecretCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "webhook-secret",
		Short: "Print the secret with which a receiver checks webhooks",
		Long: "Prints the secret that the server has made for itself. A server that is given\n" +
			webhookSecretVariable + " signs with that one instead.",
		Example: "  pawl serve webhook-secret",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if os.Getenv(webhookSecretVariable) != "" {
				return errors.New(webhookSecretVariable + " is set, so that is the secret")
			}
			return a.withStorage(cmd.Context(), func(storage server.Storage) error {
				secret, err := webhook.StoredSecret(cmd.Context(), storage)
				if err == nil {
					_, err = fmt.Fprintln(a.stdout, secret)
				}
				return err
			})
		},
	}
}

func serveVerifyCommand(a *app) *cobra.Command {
	cmd := verifyCommand(a, &place{team: true})
	cmd.Short = "Check the chain of the team's audit trail"
	cmd.Long = "Is `pawl log verify` for the server's storage, which may be PostgreSQL."
	cmd.Example = "  pawl serve verify"
	return cmd
}
